"""Loading a classifier, applying a defence by name, and saving the result."""

import torch

from layerwise.errors import UserError
from layerwise.experiments.text.steps import TrainClassifier
from layerwise.jobs.job import Job
from layerwise.jobs.records import notes_of, read_record
from layerwise.models.text import Classifier
from layerwise.runtime.plugins import load_entry
from layerwise.train.text.labels import outputs_for, require_above_chance
from layerwise.train.text.task import Task

CHECKED_TEXTS = 300
"""Training texts that show whether a checkpoint fits the data set."""


def start_task(spec: TrainClassifier, job: Job, device: torch.device) -> Task:
    torch.manual_seed(spec.seed)
    classes = notes_of(spec.texts)["labels"]
    if spec.is_classifier:
        model = Classifier.load(spec.start, spec.max_tokens)
        if len(spec.start_labels or model.labels) != len(model.labels):
            raise UserError(f"`checkpoint_labels` must name all {len(model.labels)} outputs.")
        model.relabel(classes, outputs_for(classes, spec.start_labels or model.labels))
    else:
        model = Classifier.with_new_head(spec.start, classes, spec.max_tokens)
    return Task(model.to(device), spec, job)


def train_classifier(spec: TrainClassifier, job: Job, device: torch.device) -> None:
    task = start_task(spec, job, device)
    model = task.model
    if spec.is_classifier and read_record(spec.start)["rule"] == "fetch_model":
        checked = task.split("train", CHECKED_TEXTS)
        require_above_chance(task.predict(checked), checked.labels)
    load_entry(spec.defence.entry)(spec.defence, task)
    if not all(parameter.isfinite().all() for parameter in model.parameters()):
        raise UserError("Training left weights that are not finite. Lower the `learning_rate`.")
    model.save(job.out)
    job.notes["precision"] = str(task.dtype)
