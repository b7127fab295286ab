"""Copies the wanted splits of a data set."""

from layerwise.fetch.datasets import fetch_dataset
from layerwise.runtime.job import Job
from layerwise.specs.fetch import FetchDataset


def main(spec: FetchDataset, job: Job) -> None:
    job.notes |= fetch_dataset(spec.source, spec.splits, job.out, job.checkpoints)
