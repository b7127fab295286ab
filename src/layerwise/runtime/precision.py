"""The precision that a job computes in."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager

import torch

from layerwise.settings.base import Precision

CPU_HAS_BFLOAT16 = torch.cpu._is_avx512_bf16_supported()

AUTO_DTYPE: dict[str, torch.dtype] = {}
"""By type of device, what `auto` means in this job, which may have begun on other hardware."""


def fastest_dtype(device: torch.device) -> torch.dtype:
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = CPU_HAS_BFLOAT16
    return torch.bfloat16 if native else torch.float32


def compute_dtype(precision: Precision, device: torch.device) -> torch.dtype:
    if precision != "auto":
        return torch.float32 if precision == "float32" else torch.bfloat16
    return AUTO_DTYPE.get(device.type) or fastest_dtype(device)


def mixed_precision(device: torch.device, dtype: torch.dtype) -> AbstractContextManager[object]:
    # Cached casts would go stale inside a CUDA graph.
    return torch.autocast(
        device.type, dtype=torch.bfloat16, enabled=dtype != torch.float32, cache_enabled=False
    )


def full_precision(tensor: torch.Tensor) -> AbstractContextManager[object]:
    return torch.autocast(tensor.device.type, enabled=False)


@contextmanager
def judging() -> Iterator[None]:
    """True float32: by default a GPU rounds the inputs of convolutions to ten bits."""
    rounding = torch.backends.cudnn.allow_tf32
    torch.backends.cudnn.allow_tf32 = False
    try:
        with torch.no_grad():
            yield
    finally:
        torch.backends.cudnn.allow_tf32 = rounding
