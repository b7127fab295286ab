"""Our own engine for word substitution."""

from typing import Any, cast

from layerwise.experiments.text.attack import Attempt, Engine
from layerwise.experiments.text.steps import AttackTexts
from layerwise.experiments.text.verdicts import require_within_limits
from layerwise.experiments.text.word_files import open_resources
from layerwise.search.engine import advance_together
from layerwise.search.memo import Memo, PacedMemo
from layerwise.search.scores import Score
from layerwise.search.victim import Victim
from layerwise.search.words.kit import Kit
from layerwise.search.words.recipe import Target
from layerwise.settings.attacks import WordAttackSettings


class WordEngine(Engine):
    def __init__(self, spec: AttackTexts, victim: Victim) -> None:
        attack, self.victim = cast(WordAttackSettings, spec.attack), victim
        self.kit = Kit(
            attack,
            open_resources(spec.resources),
            spec.max_changed,
            victim.model.device,
            victim.dtype,
        )
        self.recipe = self.kit.recipe()

    def described(self) -> dict[str, Any]:
        return self.recipe.described()

    def fresh_memos(self) -> dict[str, Memo]:
        if "sentence_encoder" not in self.kit.attack.needs:
            return {}
        self.kit.cosines.memo = PacedMemo()
        return {"cosines": self.kit.cosines.memo}

    def attack(self, texts: list[str], labels: list[int], score: Score) -> list[Attempt]:
        targets = [
            Target(self.recipe, self.victim, score, *each)
            for each in zip(texts, labels, strict=True)
        ]
        finals = advance_together([target.attack() for target in targets], "searching")
        for text, final in zip(texts, finals, strict=True):
            require_within_limits(self.recipe, text, final.text)
        return [
            Attempt(final.text, each.queries, each.succeeded)
            for each, final in zip(targets, finals, strict=True)
        ]
