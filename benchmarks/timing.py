"""One row of results, and how its numbers are taken."""

import math
import statistics
import threading
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import psutil
import torch

from layerwise.runtime.clock import seconds_of

FILE = Path("results/bench.csv")
DEVICE = torch.device("cuda" if torch.cuda.is_available() else "cpu")
ON_GPU = DEVICE.type == "cuda"


class Timing(NamedTuple):
    seconds: float
    peak_mib: float
    """Of the device on a GPU; otherwise the resident memory of the process and its children."""


@dataclass
class Row:
    name: str
    ours: Timing
    peer: str = ""
    peer_s: float = math.nan
    ceiling_s: float = math.nan


def timed(work: Callable[[], object], repeats: int = 1, warm_up: int = 0) -> Timing:
    """The median of `repeats` runs."""
    for _ in range(warm_up):
        work()
    process, peak, done = psutil.Process(), [0], threading.Event()

    def watch() -> None:
        while not done.wait(0.1 if peak[0] else 0):
            try:
                family = [process, *process.children(recursive=True)]
                peak[0] = max(peak[0], sum(each.memory_info().rss for each in family))
            except psutil.NoSuchProcess:
                continue

    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    if ON_GPU:
        torch.cuda.reset_peak_memory_stats()
    seconds = [seconds_of(work) for _ in range(repeats)]
    done.set()
    watcher.join()
    memory = torch.cuda.max_memory_reserved() if ON_GPU else peak[0]
    return Timing(statistics.median(seconds), memory / 2**20)
