"""Projects attacked prompts onto each layer's manifold."""

from layerwise.experiments.decoders.steps import ProjectPrompts
from layerwise.experiments.geometry.prompt_projection import project_prompts
from layerwise.jobs.job import Job
from layerwise.jobs.start import start_device


def main(spec: ProjectPrompts, job: Job) -> None:
    project_prompts(spec, start_device(job)).to_parquet(job.out / "examples.parquet")
