"""What a text defence is given."""

from dataclasses import dataclass
from functools import cached_property

import pandas as pd
import torch
from torch import Tensor

from layerwise.errors import UserError
from layerwise.experiments.text.steps import TrainClassifier
from layerwise.jobs.job import Job
from layerwise.models.split import evaluating
from layerwise.models.text import Classifier
from layerwise.models.tokens import length_of, padded
from layerwise.runtime.devices import compute_dtype
from layerwise.search.words.lexicons import Neighbours
from layerwise.train.batches import Batches


@dataclass
class Split:
    rows: pd.DataFrame
    sequences: list[bytes]
    labels: Tensor

    def batch(self, rows: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Token ids, mask and labels."""
        ids, mask = padded([self.sequences[row] for row in rows.tolist()], self.labels.device)
        return ids, mask, self.labels[rows]

    def batches(self, size: int, seed: int) -> Batches:
        lengths = [length_of(sequence) for sequence in self.sequences]
        return Batches(len(lengths), size, seed, lengths=lengths)


@dataclass
class Task:
    """A defence changes `model` in place."""

    model: Classifier
    spec: TrainClassifier
    job: Job
    size: int | None = None
    """Limits each split to its first texts. Set it before `train` or `validation` is read."""

    def lexicon(self, limit: int = 50) -> Neighbours:
        if self.spec.lexicon is None:
            raise UserError("The defence reads a lexicon, but its settings do not ask for one.")
        return Neighbours(self.spec.lexicon, limit)

    @property
    def dtype(self) -> torch.dtype:
        return compute_dtype(self.spec.precision, self.model.device)

    def labels(self, split: str) -> Tensor:
        labels = pd.read_parquet(self.spec.texts / f"{split}.parquet", columns=["label"])["label"]
        return torch.tensor(labels.to_numpy()[: self.size], device=self.model.device)

    def split(self, name: str, size: int | None = None) -> Split:
        rows = pd.read_parquet(self.spec.texts / f"{name}.parquet")[: self.size][:size]
        return Split(rows, self.model.encode(rows), self.labels(name)[:size])

    @cached_property
    def train(self) -> Split:
        return self.split("train")

    @cached_property
    def validation(self) -> Split:
        return self.split("validation")

    def predict(self, split: Split) -> Tensor:
        with evaluating(self.model):
            return self.model.logits(split.sequences).argmax(1).to(split.labels.device)
