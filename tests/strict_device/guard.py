"""Builds and installs guard.cpp, through which autograd's engine sees the streams."""

import ctypes
import functools
import os
import subprocess
import tempfile
import zlib
from pathlib import Path

import torch

from layerwise.runtime.files import atomically
from strict_device.streams import gpu

SOURCE = Path(__file__).with_suffix(".cpp")


@ctypes.CFUNCTYPE(ctypes.c_long, ctypes.c_char, ctypes.c_long, ctypes.c_long)
def answer_torch(question, stream, other):
    """How autograd's engine switches, orders and records streams."""
    current, stream = gpu.stream.number, gpu.streams[stream]
    if question == b"x":
        gpu.stream = stream
    elif question == b"e":
        gpu.events[other] = stream.event()
    elif question == b"w":
        stream.wait_event(gpu.events[other])
    elif question == b"r":
        gpu.by_address[other].recorded.add(stream)
    return stream.is_capturing() if question == b"c" else current


@functools.cache
def install_guard():
    folder, root = Path(tempfile.gettempdir(), f"strict-device-{os.getuid()}"), torch.__path__[0]
    folder.mkdir(0o700, exist_ok=True)
    library = folder / f"{zlib.crc32((SOURCE.read_text() + root + torch.__version__).encode())}.so"
    if not library.exists():
        flags = ["-std=c++20", "-w", "-fno-access-control", "-shared", "-fPIC"]
        against = [f"-I{root}/include", f"-L{root}/lib", "-lc10", "-ltorch_cpu"]
        with atomically(library) as partial:
            subprocess.run(["g++", *flags, SOURCE, *against, "-o", partial], check=True)
    ctypes.CDLL(str(library)).install(answer_torch)
