"""Attacks one shard of texts by word substitution."""

from layerwise.experiments.text.attack import attack_texts
from layerwise.experiments.text.steps import AttackTexts
from layerwise.experiments.text.words import WordEngine
from layerwise.jobs.job import Job
from layerwise.jobs.start import start_device


def main(spec: AttackTexts, job: Job) -> None:
    attack_texts(spec, job, start_device(job), WordEngine).to_parquet(job.out / "examples.parquet")
