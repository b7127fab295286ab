"""Makes black-box images on a surrogate ensemble."""

from layerwise.experiments.ensembles.steps import AttackSurrogates
from layerwise.experiments.ensembles.surrogates import attack_surrogates
from layerwise.jobs.job import Job
from layerwise.jobs.start import start_device


def main(spec: AttackSurrogates, job: Job) -> None:
    attack_surrogates(spec, job, start_device(job)).to_parquet(job.out / "examples.parquet")
