"""Runs jobs on the GPU under test. It needs a process of its own, as the stand-in does."""

import contextlib
import gc
import os
from dataclasses import dataclass, field
from unittest import mock

import torch
from conftest import run_job
lazy from strict_device import simulated_cuda

from layerwise.runtime.memory import FIT

REAL_CARD = os.environ.get("LAYERWISE_TEST_DEVICE") == "cuda"


@dataclass
class Report:
    halvings: int
    replays: int
    draws_as_the_cpu: bool
    early_reuse: dict = field(default_factory=dict)
    peak_bytes: int = 0


def _on_stand_in(order, out, card):
    with simulated_cuda(**card) as gpu:
        before = gpu.bytes
        run_job(order, out, gpus=1)
    return Report(FIT.halvings, gpu.replays, True, dict(gpu.early_reuse), gpu.peak_bytes - before)


def _on_real_card(order, out):
    torch.cuda.init()
    torch.cuda.manual_seed(0)
    replay = torch.cuda.CUDAGraph.replay
    with mock.patch.object(
        torch.cuda.CUDAGraph, "replay", autospec=True, side_effect=replay
    ) as spy:
        # As `judging` does, so that only the order of sums sets the card apart from the CPU.
        torch.backends.cudnn.allow_tf32 = False
        run_job(order, out, gpus=1)
    return Report(FIT.halvings, spy.call_count, not torch.cuda.default_generators[0].get_offset())


def run_on_gpu(folder, order, out, **card):
    """`card` describes the stand-in."""
    FIT.halvings = 0
    gc.collect()
    # Each halving and each capture collects garbage, and need not visit the libraries.
    gc.freeze()
    with contextlib.chdir(folder):
        return _on_real_card(order, out) if REAL_CARD else _on_stand_in(order, out, card)
