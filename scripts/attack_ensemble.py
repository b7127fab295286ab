"""Attacks a whole ensemble."""

from layerwise.experiments.ensembles.attack import attack_ensemble
from layerwise.experiments.ensembles.steps import AttackEnsemble
from layerwise.jobs.job import Job
from layerwise.jobs.start import start_device


def main(spec: AttackEnsemble, job: Job) -> None:
    attack_ensemble(spec, job, start_device(job)).to_parquet(job.out / "examples.parquet")
