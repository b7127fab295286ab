"""Attacks a whole ensemble."""

from layerwise.attack.ensembles import attack_ensemble
from layerwise.runtime.job import Job
from layerwise.runtime.start import start_device
from layerwise.specs.images import AttackEnsemble


def main(spec: AttackEnsemble, job: Job) -> None:
    attack_ensemble(spec, job, start_device(job)).to_parquet(job.out / "examples.parquet")
