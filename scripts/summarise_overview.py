"""Summarises a decoder's geometry beside the effect of training each layer."""

from layerwise.experiments.decoders.tables.overview import summarise
from layerwise.experiments.summaries import SummariseOverview
from layerwise.jobs.job import Job


def main(spec: SummariseOverview, job: Job) -> None:
    summarise(spec).save(job.out)
