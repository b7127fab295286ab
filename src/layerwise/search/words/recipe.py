"""An attack is candidates, constraints and a search. The protocol supplies the score."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from layerwise.search.engine import Ask, Search
from layerwise.search.scores import Score, Scores
from layerwise.search.victim import Victim
from layerwise.search.words.draft import Draft

Swaps = dict[str, float]
"""Replacement words, each with its similarity where a constraint has measured one."""


class Candidates(Protocol):
    def propose(self, current: Draft, position: int) -> Search[list[str]]: ...


class Constraint(Protocol):
    def admit(
        self, original: Draft, current: Draft, position: int, swaps: Swaps
    ) -> Search[Swaps]: ...


@dataclass(frozen=True)
class Recipe:
    candidates: Candidates
    search: Callable[[Target], Search[Draft]]
    constraints: Sequence[Constraint] = ()
    deferred: Sequence[Constraint] = ()
    """Costly constraints that seldom refuse. `greedy` puts only a word's best swaps to them."""
    stop_words: frozenset[str] = frozenset()
    max_changed: float = 1
    """The share of words, rounded up."""
    queries_per_word: int | None = None
    ranks_stop_words: bool = False

    def most_changes(self, original: Draft) -> int:
        return math.ceil(len(original) * self.max_changed)

    def described(self) -> dict[str, Any]:
        return {
            "candidates": repr(self.candidates),
            "constraints": [repr(constraint) for constraint in (*self.constraints, *self.deferred)],
            "stop_words": len(self.stop_words),
            "max_changed": self.max_changed,
            "queries_per_word": self.queries_per_word,
        }


class Answers(NamedTuple):
    """Shorter than the question once the budget runs out."""

    scores: Scores
    flips: NDArray[np.bool_]


class Target:
    """One text under attack: what a search may ask, and what it has spent."""

    def __init__(self, recipe: Recipe, victim: Victim, score: Score, text: str, label: int) -> None:
        self.recipe, self.victim, self.score, self.label = recipe, victim, score, label
        self.original = Draft(text)
        self.budget = (recipe.queries_per_word or 10**9) * max(len(self.original), 1)
        self.queries, self.succeeded = 0, False
        self._clean: Scores | None = None
        self.clean_score = 0.0

    def attack(self) -> Search[Draft]:
        """The last text that the search reached, whether or not it fools the model."""
        clean = yield from self.ask([self._sequence(self.original)])
        self.clean_score = clean.scores[0]
        return (yield from self.recipe.search(self))

    @property
    def exhausted(self) -> bool:
        return self.queries >= self.budget

    def positions(self) -> list[int]:
        """Those that are ranked."""
        skipped = () if self.recipe.ranks_stop_words else self.recipe.stop_words
        return [at for at, word in enumerate(self.original.words) if word not in skipped]

    def may_change_more(self, current: Draft) -> bool:
        return len(current.changes_from(self.original)) < self.recipe.most_changes(self.original)

    def admissible(self, current: Draft, position: int) -> Search[Swaps]:
        """The swaps that pass every constraint, in the order of the texts that they give."""
        word = current.words[position]
        if word in self.recipe.stop_words:
            return {}
        proposed = yield from self.recipe.candidates.propose(current, position)
        following = current.text[current.spans[position][1] :][:1]
        ordered = sorted(set(proposed) - {word}, key=lambda each: each + following)
        return (
            yield from self.admit(
                self.recipe.constraints, current, position, dict.fromkeys(ordered, 0.0)
            )
        )

    def admit(
        self, constraints: Sequence[Constraint], current: Draft, position: int, swaps: Swaps
    ) -> Search[Swaps]:
        for constraint in constraints:
            if swaps:
                swaps = yield from constraint.admit(self.original, current, position, swaps)
        return swaps

    def edits(self, current: Draft, span: tuple[int, int], words: Sequence[str]) -> list[bytes]:
        return self.victim.tokens.spliced(current.text, *span, words)

    def ask(self, sequences: list[bytes]) -> Search[Answers]:
        sequences = sequences[: self.budget - self.queries]
        if not sequences:
            return Answers(np.empty(0, np.float32), np.empty(0, bool))
        self.queries += len(sequences)
        logits = yield Ask(self.victim, sequences)
        if self._clean is None:
            self._clean = logits
        return Answers(self.score(logits, self.label, self._clean), logits.argmax(1) != self.label)

    def confirm(self, draft: Draft) -> Search[bool]:
        """Whether a flip holds before the judge."""
        self.succeeded = yield from self.victim.confirm(self._sequence(draft), self.label)
        return self.succeeded

    def _sequence(self, draft: Draft) -> bytes:
        tokens = self.victim.tokens
        return tokens.frame(tokens.bare([draft.text])[0])
