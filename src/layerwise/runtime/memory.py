"""Fitting batches to a GPU's memory. No size chosen here is part of a run's name."""

import gc
from collections.abc import Callable
from dataclasses import dataclass

import torch

from layerwise.errors import UserError

ROOMY_BYTES = 64 * 2**30
"""The free memory at which batches have their full size."""
MOST_HALVINGS = 10


@dataclass
class _Fit:
    halvings: int = 0
    """Times that this process ran out of memory."""
    adapted: bool = False
    """Whether any batch was sized here, so that a smaller card would have done too."""


FIT = _Fit()


def _free_bytes() -> int:
    cached = torch.cuda.memory_reserved() - torch.cuda.memory_allocated()
    return torch.cuda.mem_get_info()[0] + cached


def spare_bytes(device: torch.device) -> int:
    """What one batch may take. On a CPU it is fixed, so that batches and results repeat."""
    if device.type != "cuda":
        return 2**29
    FIT.adapted = True
    return _free_bytes() // 2 >> FIT.halvings


def scaled(size: int, device: torch.device) -> int:
    """A batch `size` that suits an 80 GB card, halved until it suits this one."""
    if device.type != "cuda":
        return size
    FIT.adapted = True
    shortfall = (ROOMY_BYTES // max(_free_bytes(), 1)).bit_length()
    return max(size >> shortfall + FIT.halvings, 1)


def fitted[Result](work: Callable[[], Result]) -> Result:
    """Runs `work` again with halved batches whenever the GPU runs out of memory.

    `work` must take its sizes from `scaled` or `spare_bytes`, and be safe to start over.
    """
    while True:
        try:
            return work()
        except torch.OutOfMemoryError as error:
            if FIT.halvings == MOST_HALVINGS:
                raise UserError(
                    "The GPU runs out of memory even with the smallest batches. `layerwise plan` "
                    "names the card that each target needs."
                ) from error
        # Outside the handler, whose traceback keeps the failed batch alive.
        FIT.halvings += 1
        gc.collect()
        torch.cuda.empty_cache()
