"""Attacks each member of an ensemble, and records what transfers to the others."""

from layerwise.experiments.ensembles.members import attack_members
from layerwise.experiments.ensembles.steps import AttackMembers
from layerwise.jobs.job import Job
from layerwise.jobs.start import start_device


def main(spec: AttackMembers, job: Job) -> None:
    attack_members(spec, job, start_device(job)).to_parquet(job.out / "examples.parquet")
