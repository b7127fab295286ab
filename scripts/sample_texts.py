"""Draws the test texts that every defence is attacked on."""

import pandas as pd

from layerwise.data.prepare.texts import sample_texts
from layerwise.experiments.text.steps import SampleTexts
from layerwise.jobs.job import Job


def main(spec: SampleTexts, job: Job) -> None:
    sample = sample_texts(
        pd.read_parquet(spec.texts / f"{spec.split}.parquet"),
        spec.examples,
        spec.seed,
        spec.label,
        spec.shortest,
    )
    sample.to_parquet(job.out / "sample.parquet")
