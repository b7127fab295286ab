"""Times each text defence, one after another on one device."""

from functools import cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
import torch

from layerwise.experiments.text.deployed import deploy
from layerwise.experiments.text.steps import TimeDefences, TrainClassifier
from layerwise.experiments.text.training import start_task
from layerwise.jobs.job import Job
from layerwise.jobs.start import start_device
from layerwise.runtime.clock import seconds_of, timing_on
from layerwise.runtime.parts import in_parts
from layerwise.runtime.plugins import load_entry


def _time_once(
    spec: TrainClassifier, texts: int, scratch: Path, device: torch.device
) -> dict[str, float]:
    task = start_task(spec, Job(scratch, scratch, checkpoint_seconds=torch.inf), device)
    all_texts, task.size = len(task.labels("train")), texts
    # Tokenising is done before the clock starts, for every method alike.
    timed_texts, held_out = len(task.train.sequences), task.validation.sequences
    training = seconds_of(partial(load_entry(spec.defence.entry), spec.defence, task))
    epochs = getattr(spec.schedule or spec.defence, "epochs", 1)
    victim = deploy(task.model, spec.defence, scratch, task.dtype)
    victim.begin(audited=False)
    return {
        "train_min_per_epoch": training / epochs * all_texts / timed_texts / 60,
        "inference_ms_per_sample": 1000
        * seconds_of(partial(victim, held_out))
        / len(set(held_out)),
    }


def main(spec: TimeDefences, job: Job) -> None:
    device = start_device(job)

    def time(method: str, texts: int) -> dict[str, float]:
        with TemporaryDirectory(dir=job.checkpoints) as scratch:
            return _time_once(spec.runs[method], texts, Path(scratch), device)

    warm_up = cache(partial(time, texts=32))

    def time_round(method: str) -> pd.DataFrame:
        warm_up(method)
        return pd.DataFrame([time(method, spec.texts)]).assign(method=method)

    rounds = [method for method in spec.runs for _ in range(spec.repeats)]
    found = in_parts(job.progress, timing_on(device), rounds, time_round)
    found.to_parquet(job.out / "timings.parquet")
