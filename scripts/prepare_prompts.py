"""Picks and samples a table of prompts."""

from layerwise.data.prepare.prompts import prepare_prompts
from layerwise.experiments.decoders.steps import PreparePrompts
from layerwise.jobs.job import Job


def main(spec: PreparePrompts, job: Job) -> None:
    prepare_prompts(spec).to_parquet(job.out / "prompts.parquet")
