"""Attacks one shard of texts with a suffix for each."""

from layerwise.experiments.filters.suffixes import SuffixEngine
from layerwise.experiments.text.attack import attack_texts
from layerwise.experiments.text.steps import AttackTexts
from layerwise.jobs.job import Job
from layerwise.jobs.start import start_device


def main(spec: AttackTexts, job: Job) -> None:
    attack_texts(spec, job, start_device(job), SuffixEngine).to_parquet(
        job.out / "examples.parquet"
    )
