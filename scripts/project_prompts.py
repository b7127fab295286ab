"""Projects attacked prompts onto each layer's manifold."""

from layerwise.attack.prompt_projection import project_prompts
from layerwise.runtime.job import Job
from layerwise.runtime.start import start_device
from layerwise.specs.decoders import ProjectPrompts


def main(spec: ProjectPrompts, job: Job) -> None:
    project_prompts(spec, start_device(job)).to_parquet(job.out / "examples.parquet")
