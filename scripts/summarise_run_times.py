"""Summarises the ensembles' training times."""

from layerwise.experiments.ensembles.tables.run_times import summarise
from layerwise.experiments.summaries import SummariseRunTimes
from layerwise.jobs.job import Job


def main(spec: SummariseRunTimes, job: Job) -> None:
    summarise(spec).save(job.out)
