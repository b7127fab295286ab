"""Remembering a model's answers, within a job and between jobs."""

from collections.abc import Callable, Iterable
from hashlib import blake2b
from itertools import batched

import torch
from torch import Tensor

KEY_BYTES = 16
AT_ONCE = 20_000
"""Plain passes of an encoder: seconds on a large card, and minutes on a small one."""

Compute = Callable[[list[int]], Tensor]


def keys_of(sequences: Iterable[bytes]) -> list[bytes]:
    return [blake2b(sequence, digest_size=KEY_BYTES).digest() for sequence in sequences]


class Memo:
    """Rows of numbers by key. It stops growing at `limit` bytes."""

    def __init__(self, limit: float = torch.inf) -> None:
        self.limit = limit
        self.places: dict[bytes, int] = {}
        self.rows = torch.empty(0)

    def fetch(self, keys: list[bytes], compute: Compute) -> Tensor:
        """`compute` gets the positions in `keys` of the unknown ones, each once."""
        unknown = {key: at for at, key in enumerate(keys) if key not in self.places}
        if unknown:
            self._learn(unknown, compute)
        found = self.rows[torch.tensor([self.places[key] for key in keys])]
        if len(self.places) * found[0].nbytes > self.limit:
            for key in unknown:
                del self.places[key]
        return found

    def _learn(self, unknown: dict[bytes, int], compute: Compute) -> None:
        known = len(self.places)
        self._append(compute(list(unknown.values())))
        self.places.update(zip(unknown, range(known, known + len(unknown)), strict=True))

    def _append(self, new: Tensor) -> None:
        used = len(self.places)
        if used + len(new) > len(self.rows):
            grown = torch.empty(2 * used + len(new), *new.shape[1:], dtype=new.dtype)
            if used:
                grown[:used] = self.rows[:used]
            self.rows = grown
        self.rows[used : used + len(new)] = new

    def tensors(self, name: str) -> dict[str, Tensor]:
        if not self.places:
            return {}
        keys = torch.frombuffer(bytearray().join(self.places), dtype=torch.uint8)
        return {f"{name}/keys": keys, f"{name}/rows": self.rows[: len(self.places)]}

    def adopt(self, name: str, tensors: dict[str, Tensor]) -> None:
        if f"{name}/keys" in tensors:
            keys, self.rows = tensors[f"{name}/keys"].numpy().tobytes(), tensors[f"{name}/rows"]
            starts = range(0, len(keys), KEY_BYTES)
            self.places = {keys[at : at + KEY_BYTES]: row for row, at in enumerate(starts)}


class PacedMemo(Memo):
    """Computes `at_once` rows at a time. That bounds memory, and lets a job save in between."""

    def __init__(self, at_once: int = AT_ONCE) -> None:
        super().__init__()
        self.at_once = max(at_once, 1)
        self.after_growing: Callable[[], None] | None = None

    def _learn(self, unknown: dict[bytes, int], compute: Compute) -> None:
        for part in batched(unknown.items(), self.at_once, strict=False):
            super()._learn(dict(part), compute)
            if self.after_growing:
                self.after_growing()
