"""Summarises text classifiers' accuracy, clean and under attack."""

from layerwise.experiments.summaries import SummariseRobustness
from layerwise.experiments.text.tables.robustness import summarise
from layerwise.jobs.job import Job


def main(spec: SummariseRobustness, job: Job) -> None:
    summarise(spec).save(job.out)
