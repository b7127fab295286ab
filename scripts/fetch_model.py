"""Copies a model."""

from layerwise.data.fetch.models import fetch_model
from layerwise.experiments.downloads.steps import FetchModel
from layerwise.jobs.job import Job


def main(spec: FetchModel, job: Job) -> None:
    job.notes |= fetch_model(spec.source, job.out, job.checkpoints)
