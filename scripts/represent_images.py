"""Caches an image model's vectors at every layer."""

from layerwise.experiments.ensembles.steps import RepresentImages
from layerwise.experiments.geometry.cache import with_held_out
from layerwise.experiments.geometry.images import represent_images
from layerwise.jobs.job import Job
from layerwise.jobs.start import start_device
from layerwise.models.images import Images
from layerwise.models.vision import load_image_model


def main(spec: RepresentImages, job: Job) -> None:
    device = start_device(job)
    data = Images.load(spec.images, "train", device, with_held_out(spec.points))
    job.notes |= represent_images(load_image_model(spec.model).to(device), data, job)
