"""Copies a model."""

from layerwise.fetch.models import fetch_model
from layerwise.runtime.job import Job
from layerwise.specs.fetch import FetchModel


def main(spec: FetchModel, job: Job) -> None:
    job.notes |= fetch_model(spec.source, job.out, job.checkpoints)
