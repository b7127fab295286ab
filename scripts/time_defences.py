"""Times each text defence, one after another on one device."""

from layerwise.experiments.text.steps import TimeDefences
from layerwise.experiments.text.timing import time_defences
from layerwise.jobs.job import Job
from layerwise.jobs.start import start_device


def main(spec: TimeDefences, job: Job) -> None:
    time_defences(spec, job, start_device(job)).to_parquet(job.out / "timings.parquet")
