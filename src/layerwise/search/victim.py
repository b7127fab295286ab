"""A classifier as the engine's service."""

from collections.abc import Callable

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from layerwise.models.noise import FixedNoise, Noise, Randomised
from layerwise.models.text import Classifier
from layerwise.runtime.memory import in_batches
from layerwise.search.engine import Ask, Search
from layerwise.search.memo import Memo, keys_of

Logits = NDArray[np.float32]

JUDGED_DRAWS = 9
"""A randomised defence is fooled if most of this many fresh answers are wrong."""


class Judge:
    """Answers in float32, as sequences x draws x classes."""

    urgency = 0

    def __init__(self, answer: Randomised, draws: int) -> None:
        self.answer, self.draws = answer, draws

    def __call__(self, sequences: list[bytes], draws: int | None = None) -> Logits:
        answers = self.answer(sequences, [Noise()] * (draws or self.draws))
        return answers.transpose(0, 1).cpu().numpy()


def wrong_share(answers: Logits, label: int) -> float:
    """Of one sequence's draws."""
    return float((answers.argmax(1) != label).mean())


class Victim:
    """Runs the trunk in `dtype`, once for each sequence, and the head in float32."""

    urgency = 0

    def __init__(self, model: Classifier, dtype: torch.dtype) -> None:
        self.model, self.dtype = model.frozen(dtype), dtype
        self.tokens = model.tokens
        self.judge = Judge(lambda sequences, _: model.logits(sequences)[None], 1)
        self.confirms_flips = True
        self.forget()

    def forget(self, keep_bytes: int = 0) -> None:
        """Starts afresh. From now on, up to `keep_bytes` of trunk vectors are kept to be shared."""
        self.logits, self.vectors = Memo(), Memo(keep_bytes)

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
    ) -> None:
        super().__init__(model, dtype)
        self.answer, self.search_draws = build(self.model), search_draws
        self.judge = Judge(build(model), JUDGED_DRAWS)
        self.begin(audited=True)

    def begin(self, audited: bool) -> None:
        self.logits, self.confirms_flips = Memo(), audited
        self.noises: list[Noise] = (
            [FixedNoise() for _ in range(self.search_draws)] if audited else [Noise()]
        )

    def _logits(self, sequences: list[bytes], keys: list[bytes]) -> Tensor:
        return self.answer(sequences, self.noises).mean(0)
