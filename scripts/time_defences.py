"""Times each text defence, one after another on one device."""

from layerwise.runtime.job import Job
from layerwise.runtime.start import start_device
from layerwise.specs.text import TimeDefences
from layerwise.train.text.timing import time_defences


def main(spec: TimeDefences, job: Job) -> None:
    time_defences(spec, job, start_device(job)).to_parquet(job.out / "timings.parquet")
