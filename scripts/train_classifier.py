"""Trains a text classifier with one defence."""

from layerwise.errors import UserError
from layerwise.experiments.text.labels import require_above_chance
from layerwise.experiments.text.steps import TrainClassifier
from layerwise.experiments.text.training import start_task
from layerwise.jobs.job import Job
from layerwise.jobs.start import start_device
from layerwise.runtime.plugins import load_entry

CHECKED_TEXTS = 300
"""Training texts that show whether a checkpoint fits the data set."""


def main(spec: TrainClassifier, job: Job) -> None:
    device = start_device(job)
    task = start_task(spec, job, device)
    model = task.model
    if spec.is_classifier and spec.defence.starts_from == "pretrained":
        checked = task.split("train", CHECKED_TEXTS)
        require_above_chance(task.predict(checked), checked.labels)
    load_entry(spec.defence.entry)(spec.defence, task)
    if not all(parameter.isfinite().all() for parameter in model.parameters()):
        raise UserError("Training left weights that are not finite. Lower the `learning_rate`.")
    model.save(job.out)
    job.notes["precision"] = str(task.dtype)
