"""Summarises what the safety filters were trained with."""

from layerwise.experiments.filters.tables.filter_settings import summarise
from layerwise.experiments.summaries import SummariseFilterSettings
from layerwise.jobs.job import Job


def main(spec: SummariseFilterSettings, job: Job) -> None:
    summarise(spec).save(job.out)
