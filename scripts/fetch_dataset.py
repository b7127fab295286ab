"""Copies the wanted splits of a data set."""

from layerwise.data.fetch.datasets import fetch_dataset
from layerwise.experiments.downloads.steps import FetchDataset
from layerwise.jobs.job import Job


def main(spec: FetchDataset, job: Job) -> None:
    job.notes |= fetch_dataset(spec.source, spec.splits, job.out, job.checkpoints)
