"""Caches an image model's vectors at every layer."""

from layerwise.models.images import Images
from layerwise.models.vision import load_image_model
from layerwise.representations.cache import with_held_out
from layerwise.representations.images import represent_images
from layerwise.runtime.job import Job
from layerwise.runtime.start import start_device
from layerwise.specs.images import RepresentImages


def main(spec: RepresentImages, job: Job) -> None:
    device = start_device(job)
    data = Images.load(spec.images, "train", device, with_held_out(spec.points))
    job.notes |= represent_images(load_image_model(spec.model).to(device), data, job)
