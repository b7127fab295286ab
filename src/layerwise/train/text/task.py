"""What a text defence is given."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import torch
from numpy.typing import NDArray
from torch import Tensor

from layerwise.errors import UserError
from layerwise.models.split import evaluating
from layerwise.models.text import Classifier
from layerwise.models.tokens import length_of, padded
from layerwise.runtime.checkpoints import Checkpoints
from layerwise.search.words.lexicons import Neighbours
from layerwise.search.words.resources import Resources
from layerwise.settings.defences import Schedule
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
    texts: Mapping[str, pd.DataFrame]
    """`train` and `validation`, each with `text`, `label` and perhaps `pair`."""
    checkpoints: Checkpoints
    folder: Path
    """Where the weights will be saved. A defence puts there what else it needs to answer."""
    seed: int = 0
    dtype: torch.dtype = torch.float32
    schedule: Schedule | None = None
    """For a standard model that has yet to be fine-tuned."""
    neighbours: Path | None = None
    """A lexicon's table."""
    swap_sources: list[Resources] = field(default_factory=list)
    cached_vectors: Callable[[int], NDArray[np.float32]] | None = None
    """From a layer to the training texts' vectors, where they are known already."""
    chosen_layer: int | None = None
    """By intrinsic dimension."""
    notes: dict[str, Any] = field(default_factory=dict)
    """What the defence decided, for the record."""
    size: int | None = None
    """Limits each split to its first texts. Set it before `train` or `validation` is read."""

    def lexicon(self, limit: int = 50) -> Neighbours:
        if self.neighbours is None:
            raise UserError("The defence reads a lexicon, so its settings need `uses: [lexicon]`.")
        return Neighbours(self.neighbours, limit)

    def labels(self, split: str) -> Tensor:
        return torch.tensor(
            self.texts[split]["label"].to_numpy()[: self.size], device=self.model.device
        )

    def split(self, name: str, size: int | None = None) -> Split:
        rows = self.texts[name][: self.size][:size]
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
