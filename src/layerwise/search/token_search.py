"""Gradient-guided search for a run of tokens. Suffix attacks and corpus poisoning are this search
with different goals.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Protocol

import numpy as np
import torch
from torch import Tensor

from layerwise.errors import UserError
from layerwise.models.text import TextModel
from layerwise.models.tokens import by_length, length_of, pack
from layerwise.runtime.memory import fitted, scaled
from layerwise.search.engine import Ask, Search
from layerwise.search.gradient import gradient_of
from layerwise.search.scores import Scores
from layerwise.settings.attacks import TokenSearch

Loss = Callable[[Tensor, Tensor, list[Any]], Tensor]
"""From word vectors, a mask and each example's `aim` to what the attacker wants to raise."""


class Goal(Protocol):
    before: bytes
    after: bytes
    """The fixed tokens around the searched ones."""

    def aim(self) -> Any:
        """What the loss needs at this step."""

    def scores(self, sequences: list[bytes]) -> Search[Scores]: ...

    def is_reached(self, tokens: list[int], score: float) -> Search[bool]:
        """Asked whenever the tokens improve."""


class Proposer:
    """The engine's service: for each place, the tokens with the best first-order gain."""

    urgency = 1

    def __init__(self, model: TextModel, loss: Loss, top_k: int) -> None:
        self.model, self.loss = model, loss
        self.spelling = _stable_tokens(model)
        self.allowed = torch.tensor(list(self.spelling), device=model.device)
        self.vectors = model.word_vectors(self.allowed).float()
        self.top_k = min(top_k, len(self.allowed))

    def start(self, length: int, text: str = "") -> list[int]:
        """The tokens of `text` that can be searched, and then stars."""
        ids = self.model.tokens.backend.encode(f" {text}", add_special_tokens=False).ids
        kept = [token for token in ids if token in self.spelling][:length] if text else []
        stars = (token for token, text in self.spelling.items() if text == " *")
        return kept + [next(stars, next(iter(self.spelling)))] * (length - len(kept))

    def text(self, tokens: Sequence[int]) -> str:
        return "".join(self.spelling[token] for token in tokens)

    def __call__(self, items: list[tuple[Goal, list[int]]]) -> list[Any]:
        # An aim may be drawn at random, so it is asked for once, however many tries follow.
        return fitted(partial(self._best, items, [goal.aim() for goal, _ in items]))

    def _best(self, items: list[tuple[Goal, list[int]]], aims: list[Any]) -> list[Any]:
        sequences = [goal.before + pack(tokens) + goal.after for goal, tokens in items]
        best: dict[int, Any] = {}
        for places, ids, mask in by_length(
            sequences, self.model.device, self.model.batch_tokens // 8
        ):
            gradient = self._gradient(ids, mask, [aims[at] for at in places])
            starts = [length_of(items[at][0].before) for at in places]
            length = len(items[places[0]][1])
            searched = torch.stack(
                [row[start:][:length] for row, start in zip(gradient, starts, strict=True)]
            )
            parts = searched.split(scaled(64, ids.device))
            top = torch.cat([(part @ self.vectors.T).topk(self.top_k).indices for part in parts])
            best.update(zip(places, self.allowed[top].cpu().numpy(), strict=True))
        return [best[at] for at in range(len(items))]

    def _gradient(self, ids: Tensor, mask: Tensor, aims: list[Any]) -> Tensor:
        vectors = self.model.word_vectors(ids)
        return gradient_of(lambda point: self.loss(point, mask, aims))(vectors).float()


def _stable_tokens(model: TextModel) -> dict[int, str]:
    """Printable tokens that survive decoding after a space, so any run of them is a text."""
    backend, special = model.tokens.backend, set(model.tokens.tokenizer.all_special_ids)
    ids = [token for token in range(backend.get_vocab_size()) if token not in special]
    texts = [f" {text.strip()}" for text in backend.decode_batch([[token] for token in ids])]
    lead = backend.encode("a", add_special_tokens=False).ids
    again = backend.encode_batch_fast([f"a{text}" for text in texts], add_special_tokens=False)
    stable = {
        token: text
        for token, text, encoding in zip(ids, texts, again, strict=True)
        if encoding.ids == [*lead, token] and text.isascii() and text.isprintable() and text != " "
    }
    if not stable:
        raise UserError("No token of this tokenizer survives decoding, so none can be searched.")
    return stable


@dataclass
class Walk:
    """Where a search stands between two steps."""

    generator: np.random.Generator
    tokens: list[int]
    queries: int = 0


def search_tokens(
    goal: Goal, proposer: Proposer, settings: TokenSearch, seed: int
) -> Search[tuple[list[int], int]]:
    """The final tokens, and the number of queries."""
    walk = Walk(np.random.default_rng(seed), proposer.start(settings.tokens))
    for _ in range(settings.steps):
        if (yield from take_step(goal, proposer, settings, walk)):
            break
    return walk.tokens, walk.queries


def take_step(goal: Goal, proposer: Proposer, settings: TokenSearch, walk: Walk) -> Search[bool]:
    """Whether it reaches the goal."""
    generator, tokens = walk.generator, walk.tokens
    (best,) = yield Ask(proposer, [(goal, tokens)])
    if settings.candidates is None:
        place = generator.integers(len(tokens))
        swaps = [(place, token) for token in best[place]]
    else:
        drawn = generator.choice(best.size, min(settings.candidates, best.size), replace=False)
        swaps = [(index // best.shape[1], best.flat[index]) for index in drawn]
    # The present tokens compete too, since a goal may change its measure at each step.
    options = [tokens, *([*tokens[:at], int(token), *tokens[at + 1 :]] for at, token in swaps)]
    scores = yield from goal.scores([goal.before + pack(each) + goal.after for each in options])
    walk.queries += len(swaps)
    if not (winner := int(scores.argmax())):
        return False
    walk.tokens = options[winner]
    return (yield from goal.is_reached(walk.tokens, float(scores[winner])))
