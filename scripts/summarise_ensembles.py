"""Summarises whole ensembles' accuracy, clean and under attack."""

from layerwise.experiments.ensembles.tables.ensembles import summarise
from layerwise.experiments.summaries import SummariseEnsembles
from layerwise.jobs.job import Job


def main(spec: SummariseEnsembles, job: Job) -> None:
    summarise(spec).save(job.out)
