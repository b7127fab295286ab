"""Attacks one shard of texts with a suffix for each."""

from layerwise.attack.suffixes import SuffixEngine
from layerwise.attack.texts import attack_texts
from layerwise.runtime.job import Job
from layerwise.runtime.start import start_device
from layerwise.specs.text import AttackTexts


def main(spec: AttackTexts, job: Job) -> None:
    attack_texts(spec, job, start_device(job), SuffixEngine).to_parquet(
        job.out / "examples.parquet"
    )
