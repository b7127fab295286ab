"""Splits and decodes labelled images."""

from layerwise.data.prepare.images import prepare_images
from layerwise.experiments.ensembles.steps import PrepareImages
from layerwise.jobs.job import Job


def main(spec: PrepareImages, job: Job) -> None:
    job.notes["rows"] = prepare_images(spec.dataset, spec.layout, spec.channels, job.out)
