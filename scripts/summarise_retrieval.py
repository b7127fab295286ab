"""Summarises the retrievers' recall, clean and under poisoning."""

from layerwise.experiments.retrieval.tables.retrieval import summarise
from layerwise.experiments.summaries import SummariseRetrieval
from layerwise.jobs.job import Job


def main(spec: SummariseRetrieval, job: Job) -> None:
    summarise(spec).save(job.out)
