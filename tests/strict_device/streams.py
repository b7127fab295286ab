"""The device's state: its streams, its allocations and its graphs."""

import contextlib
import sys
import weakref
from collections import Counter
from pathlib import Path
from types import SimpleNamespace

import torch
from torch.utils._mode_utils import no_dispatch

from strict_device.nested import leaves

HERE = str(Path(__file__).parent)

gpu = SimpleNamespace(
    streams=[],
    events={},
    graph=None,
    launched=Counter(),
    finished=Counter(),
    blocks=weakref.WeakValueDictionary(),
    by_address=weakref.WeakValueDictionary(),
    bytes=0,
)


class Stream:
    def __init__(self):
        self.number, self.seen, self.owed = len(gpu.streams), Counter(), {}
        """`seen` counts the kernels of each stream that precede this one's next. `owed` holds those
        that may still use memory which this stream is free to hand out again."""
        gpu.streams.append(self)

    def is_capturing(self):
        return gpu.graph is not None and self in gpu.graph.streams

    def follows(self, other, tick):
        return tick <= max(self.seen[other], gpu.finished[other])

    def event(self):
        return self.seen.copy(), self.is_capturing()

    def wait_event(self, event):
        self.seen |= event[0]
        if event[1]:
            gpu.graph.streams.add(self)

    def wait_stream(self, other):
        self.wait_event(other.event())


class Block:
    """One allocation, which a tensor shares with its views."""

    def __new__(cls, storage):
        if gpu.bytes + storage.nbytes() > gpu.limit:
            gpu.refusals += 1
            raise torch.OutOfMemoryError(
                f"CUDA out of memory. Tried to allocate {storage.nbytes()} bytes at {caller()}, "
                f"with {gpu.bytes} of {gpu.limit} in use."
            )
        return super().__new__(cls)

    def __init__(self, storage):
        self.storage, self.size = storage, storage.nbytes()
        self.home, self.graph = gpu.stream, gpu.graph
        self.origin = len(gpu.streams) > 1 and caller()
        self.write, self.uses, self.recorded = (gpu.stream, 0), {}, {gpu.stream}
        gpu.bytes += self.size
        gpu.peak_bytes = max(gpu.peak_bytes, gpu.bytes)

    def __del__(self):
        gpu.bytes -= self.size
        for stream in self.uses.keys() - self.recorded:
            self.home.owed[stream, self.uses[stream]] = self.origin


class Graph:
    def pool(self):
        return None

    def replay(self):
        if any(block() is None for block in self.borrowed):
            raise RuntimeError("A tensor that the graph uses has been freed.")
        gpu.replays += 1
        with no_dispatch(), torch.no_grad():
            for op, args, kwargs, outputs in self.work:
                for old, new in zip(outputs, leaves(op(*args, **kwargs)), strict=True):
                    if isinstance(old, torch.Tensor) and not op._schema.is_mutable:
                        old.copy_(new)


@contextlib.contextmanager
def on_stream(stream):
    before, gpu.stream = gpu.stream, stream
    try:
        yield
    finally:
        gpu.stream = before


@contextlib.contextmanager
def capturing(graph, pool=None, stream=None):
    wait("synchronize")
    stream, random = stream or Stream(), torch.get_rng_state()
    graph.work, graph.borrowed, graph.streams, graph.before = [], set(), {stream}, {}
    gpu.graph = graph
    try:
        with on_stream(stream):
            yield
    finally:
        gpu.graph = None
        torch.set_rng_state(random)
        with no_dispatch():
            for storage, contents in graph.before.values():
                storage.copy_(contents)
    if any(each.seen[each] > stream.seen[each] for each in graph.streams):
        raise RuntimeError("CUDA error: capturing stream has unjoined work")
    gpu.finished |= stream.seen


def caller():
    frame = sys._getframe()
    while frame.f_back and any(part in frame.f_code.co_filename for part in ("/torch/", HERE)):
        frame = frame.f_back
    return f"{'/'.join(frame.f_code.co_filename.split('/')[-2:])}:{frame.f_lineno}"


def wait(why):
    if gpu.graph:
        raise RuntimeError(f"CUDA error: operation not permitted when stream is capturing ({why})")
    gpu.syncs[caller(), why] += 1
    gpu.finished |= gpu.launched if why == "synchronize" else gpu.stream.seen


def launch(op, inputs, outputs):
    stream, graph = gpu.stream, gpu.graph
    if graph and stream not in graph.streams:
        raise RuntimeError(f"CUDA error: {op} runs on a stream outside the capture")
    if not all(stream.follows(*each.block.write) for each in inputs):
        raise RuntimeError(f"{op} reads another stream's output without waiting for it.")
    gpu.launched[stream] = stream.seen[stream] = tick = stream.seen[stream] + 1
    gpu.kernels += not graph
    if any(not each.block.uses for each in outputs):
        gpu.early_reuse.update(at for use, at in stream.owed.items() if not stream.follows(*use))
        stream.owed.clear()
    for each in inputs + outputs:
        each.block.uses[stream] = tick
    for each in outputs:
        each.block.write = stream, tick
