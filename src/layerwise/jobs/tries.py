"""Each try of a job leaves its log and its state in a folder that Snakemake never empties."""

import errno
import json
import os
import socket
import time
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Literal

from layerwise.errors import PassingError, UnusableGpuError, UserError
from layerwise.jobs.locks import is_held
from layerwise.runtime.files import atomically

type Ending = Literal["finished", "repeats", "passing", "memory", "no_gpu", "stopped", "unknown"]
"""`repeats` is an error that another try would meet again, and `stopped` is SIGTERM: a time-out or
a pre-emption. It stays `unknown` while the job runs, and after SIGKILL."""


@dataclass
class Try:
    log: Path
    minutes: int = 0
    """The run time that it asked for."""
    started: float = field(default_factory=time.time)
    updated: float = field(default_factory=time.time)
    host: str = field(default_factory=socket.gethostname)
    slurm_job: str | None = field(default_factory=lambda: os.environ.get("SLURM_JOB_ID"))
    ending: Ending = "unknown"
    message: str = ""
    """The error, or what a running job is doing."""
    seconds_left: float | None = None
    """Of the loop that the job is in."""

    @property
    def lock_file(self) -> Path:
        return self.log.with_suffix(".lock")

    @property
    def is_running(self) -> bool:
        return self.ending == "unknown" and is_held(self.lock_file)

    @property
    def timed_out(self) -> bool:
        return self.ending == "stopped" and self.updated - self.started > 0.8 * 60 * self.minutes

    @property
    def lacked_memory(self) -> bool:
        """The kernel's out-of-memory killer gives no warning, unlike Slurm."""
        return self.ending == "memory" or (self.ending == "unknown" and not self.is_running)

    def save(self) -> None:
        self.updated = time.time()
        state = {name: value for name, value in asdict(self).items() if name != "log"}
        with atomically(self.log.with_suffix(".json"), durable=False) as partial:
            partial.write_text(json.dumps(state), encoding="utf-8")


def _folder(log: Path) -> Path:
    return log.with_suffix(".tries")


def begin_try(log: Path, minutes: int) -> Try:
    """`log`, which Snakemake deletes before each try, becomes a link to this try's own."""
    _folder(log).mkdir(parents=True, exist_ok=True)
    own = _folder(log) / f"{time.strftime('%Y%m%d-%H%M%S')}-{os.getpid()}.log"
    own.touch()
    with atomically(log, durable=False) as link:
        link.symlink_to(own.relative_to(log.parent))
    return Try(own, minutes)


def tries_of(log: Path) -> list[Try]:
    """Oldest first. A state that a crash cut short is passed over."""
    tries: list[Try] = []
    if not (folder := _folder(log)).exists():
        return tries
    for file in folder.glob("[!.]*.json"):
        try:
            tries.append(Try(file.with_suffix(".log"), **json.loads(file.read_bytes())))
        except ValueError:
            continue
    return sorted(tries, key=lambda each: each.started)


def ending_of(error: Exception) -> Ending:
    if isinstance(error, UnusableGpuError):
        return "no_gpu"
    if isinstance(error, UserError):
        return "passing" if isinstance(error, PassingError) else "repeats"
    if isinstance(error, MemoryError) or "can't allocate memory" in str(error):
        return "memory"
    lasting = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.ENOENT, errno.EACCES, None)
    faulty_disk = isinstance(error, OSError) and error.errno not in lasting
    # By name, as torch may not be loaded. Another node's card may be sound.
    return "passing" if faulty_disk or type(error).__name__ == "AcceleratorError" else "repeats"
