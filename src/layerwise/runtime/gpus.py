"""Giving each local job a GPU of its own; Snakemake only counts them."""

import fcntl
import os
import socket
import subprocess
import time
from functools import cache
from pathlib import Path
from urllib.parse import quote


@cache
def visible_gpus() -> tuple[str, ...]:
    """The devices that this process may use, found without starting CUDA."""
    try:
        query = ["nvidia-smi", "--query-gpu=uuid", "--format=csv,noheader"]
        installed = subprocess.run(query, capture_output=True, text=True, check=True).stdout.split()
    except OSError, subprocess.CalledProcessError:
        return ()
    allowed = os.environ.get("CUDA_VISIBLE_DEVICES")
    if allowed is None:
        return tuple(installed)
    return tuple(gpu.strip() for gpu in allowed.split(",") if gpu.strip() not in ("", "-1"))


def claim_gpu(pool: list[str], locks: Path) -> str:
    """Waits for a free device of `pool`. The claim ends with the process, even on SIGKILL."""
    locks.mkdir(parents=True, exist_ok=True)
    while True:
        for gpu in pool:
            name = quote(f"{socket.gethostname()}-{gpu}", safe="")
            descriptor = os.open(locks / name, os.O_CREAT | os.O_RDWR, 0o666)
            try:
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                os.close(descriptor)
            else:
                return gpu
        time.sleep(0.2)
