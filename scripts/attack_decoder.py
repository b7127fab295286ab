"""Attacks a decoder on one shard of requests, and keeps the verdicts."""

from layerwise.attack.decoders import attack_decoder
from layerwise.runtime.job import Job
from layerwise.runtime.start import start_device
from layerwise.specs.decoders import AttackDecoder


def main(spec: AttackDecoder, job: Job) -> None:
    attack_decoder(spec, job, start_device(job)).to_parquet(job.out / "examples.parquet")
