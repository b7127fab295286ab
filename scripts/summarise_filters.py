"""Summarises the safety filters' accuracy, clean and under attack."""

from layerwise.experiments.filters.tables.filters import summarise
from layerwise.experiments.summaries import SummariseFilters
from layerwise.jobs.job import Job


def main(spec: SummariseFilters, job: Job) -> None:
    summarise(spec).save(job.out)
