"""Attacks each member of an ensemble, and records what transfers to the others."""

from layerwise.attack.members import attack_members
from layerwise.runtime.job import Job
from layerwise.runtime.start import start_device
from layerwise.specs.images import AttackMembers


def main(spec: AttackMembers, job: Job) -> None:
    attack_members(spec, job, start_device(job)).to_parquet(job.out / "examples.parquet")
