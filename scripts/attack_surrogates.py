"""Makes black-box images on a surrogate ensemble."""

from layerwise.attack.surrogates import attack_surrogates
from layerwise.runtime.job import Job
from layerwise.runtime.start import start_device
from layerwise.specs.images import AttackSurrogates


def main(spec: AttackSurrogates, job: Job) -> None:
    attack_surrogates(spec, job, start_device(job)).to_parquet(job.out / "examples.parquet")
