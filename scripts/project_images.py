"""Projects adversarial images onto each layer's manifold."""

from layerwise.attack.image_projection import project_images
from layerwise.runtime.job import Job
from layerwise.runtime.start import start_device
from layerwise.specs.images import ProjectImages


def main(spec: ProjectImages, job: Job) -> None:
    project_images(spec, job, start_device(job)).to_parquet(job.out / "examples.parquet")
