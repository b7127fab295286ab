"""Summarises accuracy on GLUE and AdvGLUE."""

from layerwise.experiments.summaries import SummariseBenchmark
from layerwise.experiments.text.tables.benchmark import summarise
from layerwise.jobs.job import Job


def main(spec: SummariseBenchmark, job: Job) -> None:
    summarise(spec).save(job.out)
