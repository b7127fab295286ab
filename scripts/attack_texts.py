"""Attacks one shard of texts by word substitution."""

from layerwise.attack.texts import attack_texts
from layerwise.attack.words import WordEngine
from layerwise.runtime.job import Job
from layerwise.runtime.start import start_device
from layerwise.specs.text import AttackTexts


def main(spec: AttackTexts, job: Job) -> None:
    attack_texts(spec, job, start_device(job), WordEngine).to_parquet(job.out / "examples.parquet")
