"""Summarises robustness, clean performance and run time."""

from layerwise.experiments.summaries import SummariseTradeoffs
from layerwise.experiments.text.tables.tradeoffs import summarise
from layerwise.jobs.job import Job


def main(spec: SummariseTradeoffs, job: Job) -> None:
    summarise(spec).save(job.out)
