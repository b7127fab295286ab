"""Fitting batches to a GPU's memory. No size chosen here is part of a run's name."""

import gc
from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor

from layerwise.errors import UserError
from layerwise.runtime.randomness import random_state, set_random_state

ROOMY_BYTES = 64 * 2**30
"""The free memory at which batches have their full size."""
MOST_HALVINGS = 16
"""After which the largest batch, of 2**16 tokens, holds one example."""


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
    """A batch `size` that suits an 80 GB card, halved until it suits this one.

    Only halving keeps the shapes few, and cuDNN tunes each shape anew. Asking does not wait for the
    device, but takes as long as a few kernels do: ask for each batch, and not for each example.
    """
    if device.type != "cuda":
        return size
    FIT.adapted = True
    shortfall = (ROOMY_BYTES // max(_free_bytes(), 1)).bit_length()
    return max(size >> shortfall + FIT.halvings, 1)


def has_run_out() -> bool:
    """Whether work that cannot be split should now spend time to save memory."""
    return FIT.halvings > 0


def _is_out_of_memory(error: RuntimeError) -> bool:
    # cuBLAS and cuDNN also allocate behind torch's back, and have their own words for it.
    return isinstance(error, torch.OutOfMemoryError) or any(
        words in str(error) for words in ("ALLOC_FAILED", "CUDA error: out of memory")
    )


def fitted[Result](work: Callable[[], Result]) -> Result:
    """Runs `work` again with halved batches whenever the GPU runs out of memory.

    `work` must take its sizes from `scaled` or `spare_bytes`, and be safe to start over. Each try
    starts from the same random state.
    """
    randomness = random_state()
    while True:
        try:
            return work()
        except RuntimeError as error:
            if not _is_out_of_memory(error):
                raise
            if FIT.halvings == MOST_HALVINGS:
                raise UserError(
                    "The GPU runs out of memory even with the smallest batches. `layerwise plan` "
                    "names the card that each target needs."
                ) from error
        # Outside the handler, whose traceback keeps the failed batch alive.
        FIT.halvings += 1
        gc.collect()
        torch.cuda.empty_cache()
        set_random_state(randomness)


def in_batches[Result](
    work: Callable[..., Result], size: int, device: torch.device, *tensors: Tensor
) -> list[Result]:
    """`work` on as many rows of `tensors` at a time as fit, `size` at most. A CPU takes all."""
    if device.type != "cuda":
        return [work(*tensors)]

    def attempt() -> list[Result]:
        rows = scaled(size, device)
        return [work(*batch) for batch in zip(*(each.split(rows) for each in tensors), strict=True)]

    return fitted(attempt)
