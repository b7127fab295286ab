"""Attacks one shard of texts with one of TextAttack's own recipes."""

from layerwise.experiments.text.attack import attack_texts
from layerwise.experiments.text.steps import AttackTexts
from layerwise.experiments.text.stock.engine import StockEngine
from layerwise.jobs.job import Job
from layerwise.jobs.start import start_device


def main(spec: AttackTexts, job: Job) -> None:
    attack_texts(spec, job, start_device(job), StockEngine).to_parquet(job.out / "examples.parquet")
