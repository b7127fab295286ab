"""Times each training method, one after another on one device."""

import gc

import pandas as pd

from layerwise.experiments.ensembles.steps import TimeEnsembles
from layerwise.experiments.ensembles.training import start_training
from layerwise.jobs.job import Job
from layerwise.jobs.start import start_device
from layerwise.runtime.clock import timing_on
from layerwise.runtime.parts import in_parts
from layerwise.train.ensembles.timing import seconds_a_step, warmed_up

REPEATS = 5


def main(spec: TimeEnsembles, job: Job) -> None:
    device = start_device(job)

    def time_method(method: str) -> pd.DataFrame:
        # The last step and its graphs refer to each other, and hold much of a GPU's memory.
        gc.collect()
        step = warmed_up(start_training(spec.runs[method], device))
        seconds = [
            seconds_a_step(step, spec.steps) * step.batches.per_epoch for _ in range(REPEATS)
        ]
        return pd.DataFrame({"method": method, "epoch_seconds": seconds})

    found = in_parts(job.progress, timing_on(device), list(spec.runs), time_method)
    found.to_parquet(job.out / "timings.parquet")
