"""From a step's files to what a defence is given."""

from functools import partial

import pandas as pd
import torch

from layerwise.errors import UserError
from layerwise.experiments.geometry.cache import read_layer
from layerwise.experiments.geometry.profile import chosen_layer
from layerwise.experiments.text.labels import outputs_for
from layerwise.experiments.text.steps import TrainClassifier
from layerwise.experiments.text.word_files import neighbours_file, open_resources
from layerwise.jobs.job import Job
from layerwise.jobs.records import notes_of
from layerwise.models.text import Classifier
from layerwise.runtime.precision import compute_dtype
from layerwise.train.text.task import Task


def start_task(spec: TrainClassifier, job: Job, device: torch.device) -> Task:
    torch.manual_seed(spec.seed)
    classes, cache = notes_of(spec.texts)["labels"], spec.representations
    if spec.is_classifier:
        model = Classifier.load(spec.start, spec.max_tokens)
        if len(spec.start_labels or model.labels) != len(model.labels):
            raise UserError(f"`checkpoint_labels` must name all {len(model.labels)} outputs.")
        model.relabel(classes, outputs_for(classes, spec.start_labels or model.labels))
    else:
        model = Classifier.with_new_head(spec.start, classes, spec.max_tokens)
    return Task(
        model.to(device),
        {name: pd.read_parquet(spec.texts / f"{name}.parquet") for name in ("train", "validation")},
        job.progress,
        job.out,
        seed=spec.seed,
        dtype=compute_dtype(spec.precision, device),
        schedule=spec.schedule,
        neighbours=spec.lexicon and neighbours_file(spec.lexicon),
        swap_sources=[open_resources(each) for each in spec.swap_sources],
        cached_vectors=partial(read_layer, cache, "train") if cache else None,
        chosen_layer=chosen_layer(spec.geometry) if spec.geometry else None,
        notes=job.notes,
    )
