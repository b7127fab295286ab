"""Projects adversarial images onto each layer's manifold."""

from layerwise.experiments.ensembles.steps import ProjectImages
from layerwise.experiments.geometry.image_projection import project_images
from layerwise.jobs.job import Job
from layerwise.jobs.start import start_device


def main(spec: ProjectImages, job: Job) -> None:
    project_images(spec, job, start_device(job)).to_parquet(job.out / "examples.parquet")
