"""Projects adversarial texts onto each layer's manifold."""

from layerwise.attack.text_projection import project_texts
from layerwise.runtime.job import Job
from layerwise.runtime.start import start_device
from layerwise.specs.text import ProjectTexts


def main(spec: ProjectTexts, job: Job) -> None:
    project_texts(spec, start_device(job)).to_parquet(job.out / "examples.parquet")
