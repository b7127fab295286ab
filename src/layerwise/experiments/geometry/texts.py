"""First-token vectors of texts at every layer."""

import hashlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow.parquet as pq
import torch
from torch import Tensor

from layerwise.experiments.geometry.cache import write_layers
from layerwise.jobs.job import Job
from layerwise.models.text import Classifier, TextModel
from layerwise.runtime.console import progress

PART = 2048
"""Texts in memory at once."""


def layer_vectors(model: TextModel, sequences: Sequence[bytes]) -> tuple[Tensor, ...]:
    widths: list[int] = []

    def all_layers(ids: Tensor, mask: Tensor) -> Tensor:
        vectors = list(model.vectors(ids, mask))
        widths[:] = [each.shape[1] for each in vectors]
        return torch.cat(vectors, 1)

    return tuple(model.over(sequences, all_layers).split(widths, 1))


def represent_texts(model: Classifier, texts: Path, job: Job) -> dict[str, Any]:
    return {split: _represent(model, texts, split, job) for split in ("train", "validation")}


def _represent(model: Classifier, texts: Path, split: str, job: Job) -> dict[str, int]:
    file = pq.ParquetFile(texts / f"{split}.parquet")
    rows = file.metadata.num_rows
    digests: list[bytes] = []

    def parts_from(row: int) -> Iterator[Sequence[Tensor]]:
        for batch in progress(file.iter_batches(PART), f"representing {split}", -(-rows // PART)):
            sequences = model.encode(batch.to_pandas())
            digests.extend(hashlib.blake2b(each, digest_size=8).digest() for each in sequences)
            if len(digests) > row:
                yield layer_vectors(model, sequences)

    layers = write_layers(job, split, rows, parts_from)
    # Rounding differs between batches, so repeated texts would pass for very close neighbours.
    _, firsts = np.unique(np.frombuffer(b"".join(digests), np.uint64), return_index=True)
    np.save(job.out / split / "distinct.npy", np.sort(firsts))
    return {"rows": rows, "layers": layers}
