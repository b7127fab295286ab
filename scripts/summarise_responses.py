"""Summarises how layers respond to the other members' singular vectors."""

from layerwise.experiments.ensembles.tables.responses import summarise
from layerwise.experiments.summaries import SummariseEnsembles
from layerwise.jobs.job import Job


def main(spec: SummariseEnsembles, job: Job) -> None:
    summarise(spec).save(job.out)
