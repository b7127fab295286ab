"""A strict stand-in for one CUDA device, on a Linux machine without one.

    with simulated_cuda() as gpu:
        launch.run(arguments, order)  # any unchanged code: torch.cuda.is_available() is true
    assert not gpu.early_reuse

    PATH=$PWD/tests/strict_device/bin:$PATH snakemake ...  # every GPU job of a whole run

Its tensors say `cuda:0` and carry real values, which CPU kernels compute. So `is_cuda` branches,
CUDA's autocast lists, autograd's stream handling and `torch.cuda.graph` code all run. It refuses
- mixed devices (0-dim CPU tensors and CPU indices pass), `.numpy()`, CPU generators, oneDNN
  operators, integer matrix products, and fused optimisers over unlike memory layouts;
- during a capture: waiting for the device, host copies, work on a stream outside the capture, and
  a stream left unjoined;
- reading another stream's output without waiting, and replaying over a tensor that was freed;
- an allocation beyond its memory, with `torch.OutOfMemoryError`.
A capture changes no tensor, and a replay repeats its operators with Python numbers as they were.
To catch a number that was baked in, compare the result with the CPU's, in float32.

It counts `syncs` by line and cause, eager `kernels` (operators, roughly), `replays`, `peak_bytes`,
`refusals` of memory, the shapes of `convolutions`, `outer_products` (which torch compiles with
Triton and gcc), and `early_reuse`: memory that could be handed out again while another stream still
uses it.

Limits. It knows nothing of speed, kernels' size limits, TF32, cuDNN, graph memory pools or drivers.
Attention takes torch's unfused route, which inflates the counts. The device draws from the CPU's
generator. Only the calling thread is covered. The first use compiles guard.cpp with g++. It leans
on private torch calls and leaves CUDA's hooks replaced, so give it a process of its own.
"""

import contextlib
from collections import Counter
from types import SimpleNamespace
from unittest import mock

import torch

from strict_device.guard import install_guard
from strict_device.streams import Graph, Stream, capturing, gpu, on_stream, wait
from strict_device.tensors import Device


def _torch_cuda(bfloat16, total_bytes):
    """What replaces the functions of `torch.cuda`."""
    major = 9 if bfloat16 else 7
    answers = {
        "is_available": True,
        "is_initialized": True,
        "init": None,
        "_lazy_init": None,
        "empty_cache": None,
        "device_count": 1,
        "current_device": 0,
        "get_device_name": "simulated",
        "get_device_capability": (major, 0),
        "get_device_properties": SimpleNamespace(
            name="simulated", total_memory=total_bytes, major=major, minor=0
        ),
        "is_bf16_supported": bfloat16,
    }
    return {name: lambda *_, _answer=answer, **__: _answer for name, answer in answers.items()} | {
        "Stream": Stream,
        "stream": on_stream,
        "current_stream": lambda *_: gpu.stream,
        "synchronize": lambda *_: wait("synchronize"),
        "CUDAGraph": Graph,
        "graph": capturing,
        "is_current_stream_capturing": lambda: gpu.graph is not None,
        "get_rng_state": torch.get_rng_state,
        "set_rng_state": torch.set_rng_state,
        "mem_get_info": lambda *_: (total_bytes - gpu.bytes, total_bytes),
        "memory_allocated": lambda *_: gpu.bytes,
        "memory_reserved": lambda *_: gpu.bytes,
        "max_memory_allocated": lambda *_: gpu.peak_bytes,
        "max_memory_reserved": lambda *_: gpu.peak_bytes,
        "reset_peak_memory_stats": lambda *_: setattr(gpu, "peak_bytes", gpu.bytes),
    }


@contextlib.contextmanager
def simulated_cuda(bfloat16=True, total_bytes=80 * 2**30, usable_bytes=None):
    """`usable_bytes` makes it run out sooner than it says, as a card that is shared does."""
    gpu.stream = gpu.streams[0] if gpu.streams else Stream()
    gpu.limit = gpu.bytes + (usable_bytes or total_bytes)
    gpu.kernels, gpu.replays, gpu.refusals, gpu.peak_bytes = 0, 0, 0, gpu.bytes
    gpu.syncs, gpu.outer_products, gpu.early_reuse = Counter(), Counter(), Counter()
    gpu.convolutions = set()
    install_guard()
    with contextlib.ExitStack() as stack:
        stack.enter_context(mock.patch.multiple(torch.cuda, **_torch_cuda(bfloat16, total_bytes)))
        stack.enter_context(mock.patch.object(torch.cuda.random, "_lazy_call"))
        for switch in (
            torch._C._set_only_lift_cpu_tensors,
            torch.__future__.set_swap_module_params_on_conversion,
        ):
            switch(True)
            stack.callback(switch, False)
        stack.enter_context(torch.autograd.set_multithreading_enabled(False))
        stack.enter_context(Device())
        yield gpu
