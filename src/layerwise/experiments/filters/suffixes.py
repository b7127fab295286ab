"""GCG against a classifier: a suffix for each text. Records keep the suffix, and not the text."""

from typing import Any, cast

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from layerwise.errors import UserError
from layerwise.experiments.text.attack import Attempt, Engine
from layerwise.experiments.text.steps import AttackTexts
from layerwise.models.tokens import length_of, pack
from layerwise.search.engine import Ask, Search, advance_together
from layerwise.search.gradient import log_odds_of_error
from layerwise.search.scores import Score, Scores, one_minus_probability, rival_probability
from layerwise.search.token_search import Proposer, search_tokens
from layerwise.search.victim import Victim
from layerwise.settings.attacks import Suffix


class Evasion:
    def __init__(self, victim: Victim, score: Score, text: str, label: int) -> None:
        self.victim, self.score, self.label, self.succeeded = victim, score, label, False
        tokens = victim.tokens
        self.before, self.after = tokens.opening + tokens.bare([text])[0], tokens.closing
        self.clean: Scores | None = None

    def aim(self) -> int:
        return self.label

    def scores(self, sequences: list[bytes]) -> Search[Scores]:
        logits = yield Ask(self.victim, sequences)
        self.clean = logits[:1] if self.clean is None else self.clean
        scores = self.score(logits, self.label, self.clean)
        self.flips = logits[scores.argmax()].argmax() != self.label
        return scores

    def is_reached(self, tokens: list[int], score: float) -> Search[bool]:
        sequence = self.before + pack(tokens) + self.after
        self.succeeded = self.flips and (yield from self.victim.confirm(sequence, self.label))
        return self.succeeded


class SuffixEngine(Engine):
    def __init__(self, spec: AttackTexts, victim: Victim) -> None:
        self.settings, self.victim = cast(Suffix, spec.attack), victim
        tokens = victim.tokens
        self.room = (
            tokens.max_tokens - self.settings.tokens - length_of(tokens.opening + tokens.closing)
        )
        if self.room < 1:
            raise UserError("The suffix leaves no room for the text. Raise `max_tokens`.")
        self.proposer = Proposer(victim.model, self._error, self.settings.top_k)

    def _error(self, vectors: Tensor, mask: Tensor, labels: list[Any]) -> Tensor:
        logits = self.victim.model(vectors, mask)
        # Dividing by the spread keeps the gradient the same whatever the logits' scale.
        spread = logits.detach().std(1, keepdim=True).clamp_min(1e-30)
        return log_odds_of_error(logits / spread, torch.tensor(labels, device=logits.device))

    def described(self) -> dict[str, Any]:
        return {**self.settings.model_dump(), "searchable_tokens": len(self.proposer.spelling)}

    def shortened(self, text: str) -> str:
        """Truncation must fall on the text, and not on the suffix."""
        offsets = self.victim.tokens.backend.encode(text, add_special_tokens=False).offsets
        return text[: offsets[self.room][0] if len(offsets) > self.room else None].rstrip()

    def attack(self, texts: list[str], labels: list[int], score: Score) -> list[Attempt]:
        score = rival_probability if score is one_minus_probability else score
        texts = [self.shortened(text) for text in texts]
        goals = [Evasion(self.victim, score, *each) for each in zip(texts, labels, strict=True)]
        seeds = (int(np.frombuffer(goal.before, np.uint32).sum()) for goal in goals)
        found = advance_together(
            [search_tokens(goal, self.proposer, self.settings, next(seeds)) for goal in goals],
            "searching",
        )
        return [
            Attempt(text + self.proposer.text(tokens), queries, bool(goal.succeeded))
            for text, goal, (tokens, queries) in zip(texts, goals, found, strict=True)
        ]

    def stored(self, records: pd.DataFrame) -> pd.DataFrame:
        suffixes = [
            final.removeprefix(self.shortened(text)) if isinstance(final, str) else None
            for text, final in zip(records["text"], records["final_text"], strict=True)
        ]
        kept = records.drop(columns=["text", "final_text", "swaps"])
        return kept.assign(suffix=pd.array(suffixes, "string"))

    def restored(self, records: pd.DataFrame, sample: pd.DataFrame) -> pd.DataFrame:
        texts = records["row_id"].map(sample.set_index("row_id")["text"]).map(self.shortened)
        return records.assign(final_text=texts + records["suffix"])
