"""The machine's cards, and giving each local job one of its own; Snakemake only counts them."""

import csv
import fcntl
import os
import subprocess
import time
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import BinaryIO
from urllib.parse import quote

from layerwise.errors import UnusableGpuError
from layerwise.runtime.console import tell

LOCKS = Path("/tmp")
"""One folder for all runs and users of a host, whatever their TMPDIR."""
_QUERY = "uuid,name,driver_version,compute_cap,memory.total,memory.free"


@dataclass(frozen=True)
class Card:
    """What nvidia-smi tells of a device. Numbers that it leaves out are None."""

    visible_as: str
    """Its entry in CUDA_VISIBLE_DEVICES."""
    uuid: str
    name: str = "The GPU"
    driver: float | None = None
    capability: float | None = None
    total_mib: float | None = None
    free_mib: float | None = None

    def has_room_for(self, gib: float) -> bool:
        """A card that is nearly empty counts, since waiting would bring no more."""
        if self.free_mib is None or self.total_mib is None:
            return True
        return self.free_mib >= min(1024 * gib, 0.8 * self.total_mib)


def _number(text: str) -> float | None:
    return float(".".join(text.split(".")[:2])) if text[:1].isdigit() else None


def read_cards() -> list[Card]:
    """The devices that this process may use, found without starting CUDA."""
    allowed = os.environ.get("CUDA_VISIBLE_DEVICES")
    if allowed in ("", "-1"):
        return []
    command = ["nvidia-smi", f"--query-gpu={_QUERY}", "--format=csv,noheader,nounits"]
    try:
        smi = subprocess.run(command, capture_output=True, text=True, check=False)
    except FileNotFoundError:
        return []
    if smi.returncode:
        raise UnusableGpuError(f"nvidia-smi fails: {' '.join((smi.stdout + smi.stderr).split())}")
    rows = [row for row in csv.reader(smi.stdout.splitlines(), skipinitialspace=True) if row]

    def card(entry: str) -> Card:
        found = (row for at, row in enumerate(rows) if entry == str(at) or row[0].startswith(entry))
        row = next(found, [entry])
        return Card(entry, *row[:2], *map(_number, row[2:]))  # type: ignore[arg-type]

    entries = [row[0] for row in rows] if allowed is None else allowed.split(",")
    return [card(entry.strip()) for entry in entries if entry.strip()]


@cache
def visible_gpus() -> tuple[Card, ...]:
    """Empty where the driver is broken; `layerwise.checks` says why."""
    try:
        return tuple(read_cards())
    except UnusableGpuError:
        return ()


def _lock(card: Card) -> BinaryIO | None:
    """Held while the file is open. `filelock` would refuse a file that another user made."""
    file = LOCKS / f"layerwise-{quote(card.uuid, safe='')}.lock"
    with suppress(FileExistsError):
        file.touch(exist_ok=False)
        file.chmod(0o444)
    stream = os.fdopen(os.open(file, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb")
    try:
        fcntl.flock(stream, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        stream.close()
        return None
    return stream


def claim_gpu(gib: float) -> tuple[Card, BinaryIO]:
    """Waits for a card that no other job holds, and on which other programs leave `gib` free."""
    told = False
    while cards := read_cards():
        roomy = [card for card in cards if card.has_room_for(gib)]
        for card in sorted(roomy, key=lambda each: -(each.free_mib or 0)):
            if lock := _lock(card):
                return card, lock
        if not roomy and not told:
            tell(f"layerwise: Every GPU is busy. Waiting for one with {gib:.0f} GiB free.")
            told = True
        time.sleep(1)
    raise UnusableGpuError("nvidia-smi no longer lists a GPU. Check the driver.")
