"""Timing work that a GPU finishes later than the call returns."""

import time
from collections.abc import Callable

import torch


def timing_on(device: torch.device) -> str:
    """Names a timing job's parts. One that resumes on another kind of card must start over."""
    name = torch.cuda.get_device_name() if device.type == "cuda" else "the CPU"
    return f"timing on {name.replace('/', '-')}"


def seconds_of(work: Callable[[], object]) -> float:
    def now() -> float:
        if torch.cuda.is_initialized():
            torch.cuda.synchronize()
        return time.perf_counter()

    started = now()
    work()
    return now() - started
