"""A frozen trunk's output on the training texts, computed once wherever it fits."""

from collections.abc import Callable
from functools import partial
from tempfile import TemporaryFile
from typing import IO

import numpy as np
import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from layerwise.models.tokens import by_length, length_of
from layerwise.runtime.console import progress
from layerwise.runtime.memory import fitted
from layerwise.settings.defences import Smaat
from layerwise.train.batches import Batches
from layerwise.train.text.task import Task

DEVICE_BYTES = 2**31

States = Callable[[Tensor], tuple[Tensor, Tensor | None]]
"""From training rows to their states and mask."""


def last_vectors(task: Task, layer: int) -> Tensor:
    """Of a layer that has one vector for each text: from the shared cache, or computed once."""
    if task.cached_vectors:
        return torch.from_numpy(task.cached_vectors(layer)[: task.size])
    frozen = task.model.frozen(task.dtype)
    return frozen.over(
        task.train.sequences, lambda ids, mask: frozen.trunk(ids, layer, mask)
    ).float()


def trunk_states(task: Task, layer: int, settings: Smaat) -> tuple[Batches, States]:
    """The batches lie on a GPU only if the states do, so that the step can be a CUDA graph."""
    model, device = task.model, task.model.device
    with torch.no_grad():
        token = torch.ones(1, 1, dtype=torch.long, device=device)
        probe = model.trunk(token, layer, token)
    if probe.dim() == 2 and settings.cache_gib:
        vectors = last_vectors(task, layer)
        vectors = vectors.to(device) if vectors.nbytes < DEVICE_BYTES else vectors.cpu()
        batches = Batches(len(vectors), settings.batch_size, task.seed, vectors.device)
        return batches, lambda rows: (vectors[rows].to(device), None)

    batches = task.train.batches(settings.batch_size, task.seed)
    frozen = model.frozen(task.dtype)

    @torch.no_grad()
    def compute(ids: Tensor, mask: Tensor) -> Tensor:
        return frozen.trunk(ids, layer, mask)

    def afresh(rows: Tensor) -> tuple[Tensor, Tensor]:
        ids, mask, _ = task.train.batch(rows)
        return compute(ids, mask), mask

    tokens = sum(map(length_of, task.train.sequences))
    fits = tokens * probe.shape[-1] * task.dtype.itemsize <= settings.cache_gib * 2**30
    worthwhile = probe.dim() == 3 and layer > 0 and settings.epochs > 1
    return batches, _cached(task, compute, probe.shape[-1]) if fits and worthwhile else afresh


def _cached(task: Task, compute: Callable[[Tensor, Tensor], Tensor], width: int) -> States:
    """Token states without padding, in a scratch file that goes with the process."""
    sequences, device = task.train.sequences, task.model.device
    spans: dict[int, slice] = {}

    def fill(file: IO[bytes]) -> None:
        written = file.seek(0)
        for places, ids, mask in progress(by_length(sequences, device), "caching states"):
            file.write(
                compute(ids, mask)[mask > 0].to(task.dtype).cpu().view(torch.uint8).numpy().data
            )
            for place in places:
                spans[place] = slice(written, written := written + length_of(sequences[place]))
        file.flush()

    with TemporaryFile(dir=task.checkpoints.folder) as file:
        fitted(partial(fill, file))
        states = torch.from_numpy(np.memmap(file, np.uint8, "c")).view(task.dtype).view(-1, width)

    def read(rows: Tensor) -> tuple[Tensor, Tensor]:
        batch = pad_sequence([states[spans[row]] for row in rows.tolist()], batch_first=True)
        return batch.to(device).float(), task.train.batch(rows)[1]

    return read
