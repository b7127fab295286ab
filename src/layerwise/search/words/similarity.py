"""Constraints on how far a swap moves a sentence encoder's vector."""

from dataclasses import dataclass, field

import torch
from torch import Tensor
from torch.nn import functional

from layerwise.models.text import MeanEncoder
from layerwise.search.engine import Ask, Search
from layerwise.search.memo import PacedMemo, keys_of
from layerwise.search.words.draft import Draft
from layerwise.search.words.recipe import Swaps

WINDOW = 15


class Cosines:
    """The engine's service for pairs of sequences."""

    urgency = 1

    def __init__(self, encoder: MeanEncoder) -> None:
        self.encoder, self.tokens, self.memo = encoder, encoder.tokens, PacedMemo()

    def __call__(self, pairs: list[tuple[bytes, bytes]]) -> list[float]:
        def compute(new: list[int]) -> Tensor:
            rows: dict[bytes, int] = {}
            sides = [[rows.setdefault(side, len(rows)) for side in pairs[at]] for at in new]
            vectors = functional.normalize(self.encoder.over(list(rows), self.encoder))
            return vectors[torch.tensor(sides)].prod(1).sum(1)

        return self.memo.fetch(keys_of(map(b"".join, pairs)), compute).tolist()

    def admit(
        self,
        reference: Draft,
        current: Draft,
        position: int,
        swaps: Swaps,
        words: int,
        least: float,
    ) -> Search[Swaps]:
        """Compares the `words` words around `position` in `reference` and after each swap."""
        (left, right), (start, end) = current.window(position, words), current.spans[position]
        edited = self.tokens.spliced(
            current.text[left:right], start - left, end - left, list(swaps)
        )
        (before,) = self.tokens.bare([reference.text[slice(*reference.window(position, words))]])
        cosines = yield Ask(self, [(self.tokens.frame(before), each) for each in edited])
        return {
            word: cosine for word, cosine in zip(swaps, cosines, strict=True) if cosine >= least
        }


@dataclass
class WindowSimilarity:
    """Compares the words around a swap with the previous step's. Shorter texts always pass."""

    cosines: Cosines = field(repr=False)
    min_cosine: float
    words: int = WINDOW

    def admit(self, original: Draft, current: Draft, position: int, swaps: Swaps) -> Search[Swaps]:
        if len(current) < self.words or self.min_cosine == -1:
            return swaps
        return (
            yield from self.cosines.admit(
                current, current, position, swaps, self.words, self.min_cosine
            )
        )


@dataclass
class TextSimilarity:
    """Compares the whole text with the original."""

    cosines: Cosines = field(repr=False)
    min_cosine: float

    def admit(self, original: Draft, current: Draft, position: int, swaps: Swaps) -> Search[Swaps]:
        return self.cosines.admit(original, current, position, swaps, len(current), self.min_cosine)
