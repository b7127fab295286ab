"""Times each training method, one after another on one device."""

from layerwise.runtime.job import Job
from layerwise.runtime.start import start_device
from layerwise.specs.images import TimeEnsembles
from layerwise.train.ensembles.timing import time_ensembles


def main(spec: TimeEnsembles, job: Job) -> None:
    time_ensembles(spec, job, start_device(job)).to_parquet(job.out / "timings.parquet")
