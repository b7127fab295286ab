"""Summarises transfer between the members of ensembles."""

from layerwise.experiments.ensembles.tables.transfer import summarise
from layerwise.experiments.summaries import SummariseEnsembles
from layerwise.jobs.job import Job


def main(spec: SummariseEnsembles, job: Job) -> None:
    summarise(spec).save(job.out)
