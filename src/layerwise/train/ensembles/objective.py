"""What an ensemble minimises. Clipping and the LOTOS penalty compose with any objective."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from layerwise.models.ensemble import Ensemble
from layerwise.models.images import Images, augment
from layerwise.models.split import SplitModel
from layerwise.runtime.precision import mixed_precision
from layerwise.settings.data import Augmentation
from layerwise.train.replay import side_by_side


@dataclass(eq=False)
class Objective:
    """The members' summed cross-entropy.

    Except in a plug-in, `loss` runs inside a CUDA graph: it must never wait for the device, and may
    branch on its `variant` alone.
    """

    settings: Any
    """The method's `objective`."""
    ensemble: Ensemble
    data: Images
    augmentation: Augmentation
    seed: int
    dtype: torch.dtype

    @property
    def device(self) -> torch.device:
        return self.data.pixels.device

    def variant(self, step: int, epoch: int) -> int:
        return 0

    def is_penalised(self, variant: int) -> bool:
        return True

    def loss(self, images: Tensor, labels: Tensor, variant: int) -> Tensor:
        return self.summed(lambda member: functional.cross_entropy(member(images), labels))

    def draw(self, rows: Tensor) -> tuple[Tensor, Tensor]:
        images, labels = self.data.batch(rows)
        return augment(images, self.augmentation), labels

    def each[Result](self, work: Callable[[SplitModel], Result]) -> list[Result]:
        """`work` on every member at once, in mixed precision."""
        with mixed_precision(self.device, self.dtype):
            return side_by_side(
                [partial(work, each) for each in self.ensemble.members], self.device
            )

    def summed(self, work: Callable[[SplitModel], Tensor]) -> Tensor:
        return torch.stack(self.each(work)).sum()
