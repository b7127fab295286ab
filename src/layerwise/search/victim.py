"""A classifier as the engine's service."""

from collections import Counter
from collections.abc import Callable

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from layerwise.models.noise import FixedNoise, Noise, Randomised
from layerwise.models.text import Classifier
from layerwise.runtime.memory import in_batches
from layerwise.search.engine import Ask, Search
from layerwise.search.memo import AT_ONCE, Memo, PacedMemo, keys_of

Logits = NDArray[np.float32]

JUDGED_DRAWS = 9
"""A randomised defence is fooled if most of this many fresh answers are wrong."""


class Referee:
    """Answers in float32, as sequences x draws x classes."""

    urgency = 0

    def __init__(self, answer: Randomised, draws: int, query_cost: float = 1) -> None:
        self.answer, self.draws, self.query_cost = answer, draws, query_cost
        self.forget()

    def forget(self) -> None:
        self.asked: Counter[bytes] = Counter()
        self.given = {
            draws: PacedMemo(int(AT_ONCE / self.query_cost / draws)) for draws in (1, self.draws)
        }
        """Every question is answered afresh. These serve a resumed job, which asks again."""

    def __call__(self, sequences: list[bytes], once: bool = False) -> Logits:
        draws, keys = 1 if once else self.draws, []
        for key in keys_of(sequences):
            self.asked[key] += 1
            keys.append(key + self.asked[key].to_bytes(4))

        def answers(new: list[int]) -> Tensor:
            return self.answer([sequences[at] for at in new], [Noise()] * draws).transpose(0, 1)

        return self.given[draws].fetch(keys_of(keys), answers).numpy()


def wrong_share(answers: Logits, label: int) -> float:
    """Of one sequence's draws."""
    return float((answers.argmax(1) != label).mean())


class Victim:
    """Runs the trunk in `dtype`, once for each sequence, and the head in float32."""

    urgency = 0

    def __init__(self, model: Classifier, dtype: torch.dtype) -> None:
        self.model, self.dtype = model.frozen(dtype), dtype
        self.tokens = model.tokens
        self.judge = Referee(lambda sequences, _: model.logits(sequences)[None], 1)
        self.confirms_flips = True
        self.fixed: list[FixedNoise] = []
        """The noise that the audited search holds still."""
        self.forget()

    def forget(self, keep_bytes: int = 0) -> None:
        """Starts afresh. From now on, up to `keep_bytes` of trunk vectors are kept to be shared."""
        self.logits, self.vectors = PacedMemo(), Memo(keep_bytes)
        self.judge.forget()

    def memos(self) -> dict[str, Memo]:
        """All answers since `forget`."""
        judged = {f"judged {draws}": memo for draws, memo in self.judge.given.items()}
        return {"logits": self.logits, **judged}

    def begin(self, audited: bool) -> None:
        """Called before the searches of one protocol."""

    def confirm(self, sequence: bytes, label: int) -> Search[bool]:
        """A flip may be rounding or luck. Stopping there would make the model look robust."""
        if not self.confirms_flips:
            return True
        answers = yield Ask(self.judge, [sequence])
        return wrong_share(answers[0], label) == 1

    def __call__(self, sequences: list[bytes]) -> Logits:
        keys = keys_of(sequences)

        def logits_of(new: list[int]) -> Tensor:
            return self._logits([sequences[at] for at in new], [keys[at] for at in new])

        return self.logits.fetch(keys, logits_of).numpy()

    @torch.no_grad()
    def _logits(self, sequences: list[bytes], keys: list[bytes]) -> Tensor:
        model = self.model

        def trunk(ids: Tensor, mask: Tensor) -> Tensor:
            return model.trunk(ids, model.last, mask).to(self.dtype)

        vectors = self.vectors.fetch(
            keys, lambda new: model.over([sequences[at] for at in new], trunk)
        )

        def head(batch: Tensor) -> Tensor:
            return model.head(batch.to(model.device), model.last)

        return torch.cat(in_batches(head, model.batch_tokens, model.device, vectors))


class RandomisedVictim(Victim):
    """The published search meets fresh noise and trusts it. The audited one holds it still."""

    def __init__(
        self,
        model: Classifier,
        dtype: torch.dtype,
        build: Callable[[Classifier], Randomised],
        search_draws: int,
        query_cost: float,
    ) -> None:
        self.search_draws, self.query_cost = search_draws, query_cost
        super().__init__(model, dtype)
        self.answer = build(self.model)
        self.judge = Referee(build(model), JUDGED_DRAWS, query_cost)

    def forget(self, keep_bytes: int = 0) -> None:
        super().forget(keep_bytes)
        self.fixed = [FixedNoise() for _ in range(self.search_draws)]
        self.audited = PacedMemo(int(AT_ONCE / self.query_cost / self.search_draws))
        self.published = PacedMemo(int(AT_ONCE / self.query_cost))
        self.begin(audited=self.confirms_flips)

    def memos(self) -> dict[str, Memo]:
        return super().memos() | {"logits": self.audited, "published logits": self.published}

    def begin(self, audited: bool) -> None:
        self.logits, self.confirms_flips = self.audited if audited else self.published, audited
        self.noises: list[Noise] = [*self.fixed] if audited else [Noise()]

    def _logits(self, sequences: list[bytes], keys: list[bytes]) -> Tensor:
        return self.answer(sequences, self.noises).mean(0)
