"""Caches an image model's vectors at every layer."""

from layerwise.experiments.ensembles.files import read_images
from layerwise.experiments.ensembles.steps import RepresentImages
from layerwise.experiments.geometry.cache import with_held_out, write_sample
from layerwise.experiments.geometry.image_models import image_vectors, load_image_model
from layerwise.jobs.job import Job
from layerwise.jobs.start import start_device


def main(spec: RepresentImages, job: Job) -> None:
    device = start_device(job)
    data = read_images(spec.images, "train", device, with_held_out(spec.points))
    model, size = (
        load_image_model(spec.model, spec.backbone).to(device),
        data.slices(on_gpu=250)[0].stop,
    )
    job.notes |= write_sample(
        job, len(data), size, lambda rows: image_vectors(model, data.batch(rows)[0])
    )
