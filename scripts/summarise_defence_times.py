"""Summarises the text defences' run times."""

from layerwise.experiments.summaries import SummariseRunTimes
from layerwise.experiments.text.tables.defence_times import summarise
from layerwise.jobs.job import Job


def main(spec: SummariseRunTimes, job: Job) -> None:
    summarise(spec).save(job.out)
