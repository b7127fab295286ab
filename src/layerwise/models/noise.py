"""The randomness of a defence, which an attack can hold still."""

from typing import Protocol

import torch
from torch import Tensor


class Noise:
    """Fresh for every example and call. `name` tells apart a defence's uses of it."""

    def normal(self, name: str, shape: tuple[int, ...], device: torch.device) -> Tensor:
        return torch.randn(shape, device=device)

    def uniform(self, name: str, shape: tuple[int, ...], device: torch.device) -> Tensor:
        uniform: Tensor = torch.special.ndtr(self.normal(name, shape, device))
        return uniform.clamp_max(1 - 1e-6)


class FixedNoise(Noise):
    """One draw for all examples (axis 0), position by position (axis 1).

    Candidates then differ by their swaps alone, so the noise cannot mislead a search.
    """

    def __init__(self) -> None:
        self.tables: dict[str, Tensor] = {}

    def normal(self, name: str, shape: tuple[int, ...], device: torch.device) -> Tensor:
        table = self.tables.get(name, torch.empty(0, *shape[2:], device=device)).to(device)
        if len(table) < shape[1]:
            more = torch.randn(shape[1] - len(table), *shape[2:], device=device)
            table = self.tables[name] = torch.cat([table, more])
        return table[: shape[1]].expand(shape)


class Randomised(Protocol):
    """How a randomised defence answers."""

    def __call__(self, sequences: list[bytes], noises: list[Noise]) -> Tensor:
        """Logits, as noises x sequences x classes: one whole answer for each noise."""
