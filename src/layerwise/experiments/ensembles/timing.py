"""How long an epoch of each training method takes."""

import gc

import pandas as pd
import torch

from layerwise.experiments.ensembles.steps import TimeEnsembles, TrainEnsemble
from layerwise.jobs.job import Job
from layerwise.models.images import Images
from layerwise.runtime.clock import seconds_of, timing_on
from layerwise.runtime.parts import in_parts
from layerwise.train.ensembles.step import EnsembleStep
from layerwise.train.replay import WARM_UP_STEPS

REPEATS = 5


def seconds_a_step(step: EnsembleStep, steps: int) -> float:
    """Steps between clip events, plus the events' share."""
    recipe = step.spec.recipe
    full = [n for n in range(1, 11) if len(step.batches.at(n)) == recipe.batch_size] or [1]

    def run() -> None:
        for count in range(steps):
            step.update(full[count % len(full)])

    events = seconds_of(step.clip_layers) / recipe.clip_every
    return seconds_of(run) / steps + events + seconds_of(step.clip_pairs) / recipe.pair_clip_every


def warmed_up(spec: TrainEnsemble, data: Images) -> EnsembleStep:
    step = EnsembleStep(spec, data)
    # A GPU must have captured the graph of every variant that is timed.
    seconds_a_step(step, 10 * (WARM_UP_STEPS + 1) if data.pixels.is_cuda else 1)
    return step


def time_ensembles(spec: TimeEnsembles, job: Job, device: torch.device) -> pd.DataFrame:
    def time_method(method: str) -> pd.DataFrame:
        # The last step and its graphs refer to each other, and hold much of a GPU's memory.
        gc.collect()
        run = spec.runs[method]
        step = warmed_up(run, Images.load(run.images, "train", device))
        seconds = [
            seconds_a_step(step, spec.steps) * step.batches.per_epoch for _ in range(REPEATS)
        ]
        return pd.DataFrame({"method": method, "epoch_seconds": seconds})

    return in_parts(job, timing_on(device), list(spec.runs), time_method)
