"""BERT-Attack (Li et al., 2020): candidates from a masked LM's view of the unmasked text."""

import heapq
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import partial
from itertools import islice, product
from typing import NamedTuple

import torch
from torch import Tensor

from layerwise.models.text import MaskedLM
from layerwise.models.tokens import by_length, length_of
from layerwise.runtime.memory import fitted
from layerwise.search.engine import Ask, Search
from layerwise.search.words.draft import Draft, is_one_word
from layerwise.search.words.greedy import by_masking, greedy
from layerwise.search.words.kit import Kit
from layerwise.search.words.lexicons import CANDIDATES
from layerwise.search.words.recipe import Recipe
from layerwise.search.words.similarity import TextSimilarity
from layerwise.settings.attacks import BertAttack

STOCK_CANDIDATES = 8


def recipe(settings: BertAttack, kit: Kit) -> Recipe:
    limit = settings.candidates or (STOCK_CANDIDATES if kit.stock else CANDIDATES)
    return Recipe(
        candidates=Proposals(kit.masked_lm(), limit, settings.max_combinations, not kit.stock),
        deferred=[TextSimilarity(kit.cosines, min_cosine=0.2)],
        max_changed=0.4,
        search=partial(greedy, by_masking),
    )


class Pieces(NamedTuple):
    """The likeliest tokens at one place."""

    ids: list[int]
    log_probabilities: list[float]


@dataclass(eq=False)
class Proposals:
    model: MaskedLM = field(repr=False)
    limit: int
    max_combinations: int
    likeliest_first: bool
    """TextAttack means to rank combinations of pieces, but takes them in the order of counting."""
    urgency: int = field(default=2, repr=False)
    _states: dict[bytes, Tensor] = field(default_factory=dict, repr=False)

    def __post_init__(self) -> None:
        self.tokens = self.model.tokens
        self.special = set(self.tokens.tokenizer.all_special_ids)
        self.is_word_piece = type(self.tokens.backend.model).__name__ == "WordPiece"

    def propose(self, current: Draft, position: int) -> Search[list[str]]:
        start, end = current.spans[position]
        texts = [current.text, current.text[:start].rstrip(" "), current.text[:end]]
        whole, before, through = self.tokens.bare(texts)
        sequence, opening = self.tokens.frame(whole), self.tokens.opening
        last = min(length_of(opening + through), length_of(sequence) - 1)
        if not (places := range(length_of(opening + before), last)):
            return []
        choices: list[Pieces] = yield Ask(self, [(sequence, place) for place in places])
        if len(choices) == 1:
            starting = [each for each in choices[0].ids if self._starts_word(each, position)]
            return self._words((each,) for each in starting)
        if self.likeliest_first:
            return self._words(self._beam(choices))
        return self._words(islice(product(*(each.ids for each in choices)), self.max_combinations))

    def __call__(self, items: list[tuple[bytes, int]]) -> list[Pieces]:
        return fitted(partial(self._likeliest, items))

    @torch.no_grad()
    def _likeliest(self, items: list[tuple[bytes, int]]) -> list[Pieces]:
        model, states = self.model, self._states
        new = list(dict.fromkeys(sequence for sequence, _ in items if sequence not in states))
        for places, ids, mask in by_length(new, model.device):
            batch = model.trunk(ids, model.last, mask)
            states.update((new[at], state.clone()) for at, state in zip(places, batch, strict=True))
        wanted = torch.stack([states[sequence][place] for sequence, place in items])
        for stale in list(states)[: -max(512, len(items))]:
            del states[stale]
        values, ids = model.head(wanted, model.last).log_softmax(1).topk(self.limit)
        return [Pieces(*top) for top in zip(ids.tolist(), values.tolist(), strict=True)]

    def _beam(self, choices: list[Pieces]) -> list[tuple[int, ...]]:
        """Pieces are scored independently, so a beam as wide as the answer finds the best."""
        width = max(min(self.limit, self.max_combinations // (self.limit * len(choices))), 1)
        beam: list[tuple[float, tuple[int, ...]]] = [(0.0, ())]
        for pieces in choices:
            scored = list(zip(*pieces, strict=True))
            # The i-th best prefix can reach the beam only with one of its width / i best pieces.
            grown = (
                (total + value, (*prefix, piece))
                for rank, (total, prefix) in enumerate(beam, 1)
                for piece, value in scored[: width // rank]
            )
            beam = heapq.nlargest(width, grown)
        return [combination for _, combination in beam]

    def _starts_word(self, token: int, position: int) -> bool:
        spelling = self.tokens.backend.id_to_token(token) or ""
        if self.is_word_piece:
            return "##" not in spelling
        return position == 0 or spelling.startswith(("Ġ", "▁"))

    def _words(self, combinations: Iterable[tuple[int, ...]]) -> list[str]:
        backend = self.tokens.backend

        def spell(ids: tuple[int, ...]) -> str:
            if self.is_word_piece:
                return "".join(backend.id_to_token(each) or " " for each in ids).replace("##", "")
            return str(backend.decode(ids).strip())

        spelt = (spell(ids) for ids in combinations if self.special.isdisjoint(ids))
        return list(islice(filter(is_one_word, spelt), self.limit))
