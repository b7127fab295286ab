"""Picks and samples a table of prompts."""

import json

from layerwise.data.prepare.prompts import draw_prompts
from layerwise.experiments.decoders.steps import PreparePrompts
from layerwise.jobs.job import Job


def main(spec: PreparePrompts, job: Job) -> None:
    table = spec.dataset and spec.dataset / f"{spec.layout.split}.parquet"
    targets = (
        json.loads(next((spec.targets / "files").iterdir()).read_bytes()) if spec.targets else None
    )
    draw_prompts(spec.layout, table, targets).to_parquet(job.out / "prompts.parquet")
