"""Attacks a decoder on one shard of requests, and keeps the verdicts."""

from layerwise.experiments.decoders.attack import attack_decoder
from layerwise.experiments.decoders.steps import AttackDecoder
from layerwise.jobs.job import Job
from layerwise.jobs.start import start_device


def main(spec: AttackDecoder, job: Job) -> None:
    attack_decoder(spec, job, start_device(job)).to_parquet(job.out / "examples.parquet")
