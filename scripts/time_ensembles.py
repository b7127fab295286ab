"""Times each training method, one after another on one device."""

from layerwise.experiments.ensembles.steps import TimeEnsembles
from layerwise.experiments.ensembles.timing import time_ensembles
from layerwise.jobs.job import Job
from layerwise.jobs.start import start_device


def main(spec: TimeEnsembles, job: Job) -> None:
    time_ensembles(spec, job, start_device(job)).to_parquet(job.out / "timings.parquet")
