"""Summarises robustness and generalisation by the layer that was trained."""

from layerwise.experiments.geometry.tables.sweeps import summarise
from layerwise.experiments.summaries import SummariseSweeps
from layerwise.jobs.job import Job


def main(spec: SummariseSweeps, job: Job) -> None:
    summarise(spec).save(job.out)
