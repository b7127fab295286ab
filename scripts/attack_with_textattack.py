"""Attacks one shard of texts with one of TextAttack's own recipes."""

from layerwise.attack.stock.engine import StockEngine
from layerwise.attack.texts import attack_texts
from layerwise.runtime.job import Job
from layerwise.runtime.start import start_device
from layerwise.specs.text import AttackTexts


def main(spec: AttackTexts, job: Job) -> None:
    attack_texts(spec, job, start_device(job), StockEngine).to_parquet(job.out / "examples.parquet")
