"""Projects adversarial texts onto each layer's manifold."""

from layerwise.experiments.geometry.text_projection import project_texts
from layerwise.experiments.text.steps import ProjectTexts
from layerwise.jobs.job import Job
from layerwise.jobs.start import start_device


def main(spec: ProjectTexts, job: Job) -> None:
    project_texts(spec, start_device(job)).to_parquet(job.out / "examples.parquet")
