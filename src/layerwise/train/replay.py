"""Hiding the GPU's launch overhead. On the CPU both tools simply call their functions."""

import gc
from collections import Counter
from collections.abc import Callable, Sequence
from functools import cache, partial

import torch
from torch import Tensor

WARM_UP_STEPS = 3


@cache
def _stream(_parent: torch.cuda.Stream, _number: int) -> torch.cuda.Stream:
    return torch.cuda.Stream()


def side_by_side[Result](
    tasks: Sequence[Callable[[], Result]], device: torch.device
) -> list[Result]:
    """Runs each task on a stream of its own. Autograd reuses those streams on the way back."""
    if device.type != "cuda":
        return [task() for task in tasks]
    parent = torch.cuda.current_stream()
    streams = [_stream(parent, number) for number in range(len(tasks))]
    results = []
    for stream, task in zip(streams, tasks, strict=True):
        stream.wait_stream(parent)
        with torch.cuda.stream(stream):
            results.append(task())
    for stream in streams:
        parent.wait_stream(stream)
    return results


class Replayed:
    """A training step that becomes one CUDA graph after a few real steps have warmed it up.

    The step takes row numbers and a variant, keeps all its state in place and never waits for the
    device. Each variant gets a graph of its own, and they share their memory. Only batches of
    `batch_size` are replayed.
    """

    def __init__(self, step: Callable[[Tensor, int], None], batch_size: int | None) -> None:
        self.step, self.batch_size = step, batch_size
        self.full_batches: Counter[int] = Counter()
        self.graphs: dict[int, tuple[torch.cuda.CUDAGraph, Tensor]] = {}

    def __call__(self, rows: Tensor, variant: int) -> None:
        if not rows.is_cuda:
            self.step(rows, variant)
            return
        self.full_batches[variant] += len(rows) == self.batch_size
        if len(rows) != self.batch_size or self.full_batches[variant] <= WARM_UP_STEPS:
            side_by_side([partial(self.step, rows, variant)], rows.device)
            return
        if variant not in self.graphs:
            pool = next((graph.pool() for graph, _ in self.graphs.values()), None)
            graph, slot = self.graphs[variant] = torch.cuda.CUDAGraph(), rows.clone()
            # A dead graph that the collector destroyed during the capture would spoil it.
            gc.collect()
            with torch.cuda.graph(graph, pool, stream=_stream(torch.cuda.current_stream(), 0)):
                self.step(slot, variant)
        graph, slot = self.graphs[variant]
        slot.copy_(rows)
        graph.replay()
