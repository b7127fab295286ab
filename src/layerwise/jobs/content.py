"""Checksums of files. What is slow to read is remembered by inode, size and dates."""

import hashlib
import json
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from layerwise.locations import STATE
from layerwise.runtime.files import atomically

WORTH_REMEMBERING = 2**20
"""Bytes. Opening a file counts as 16 KiB."""
CLOCK_TICK = 0.02


class Stamp(NamedTuple):
    """Any write changes `changed`, which no program can set back."""

    inode: int
    size: int
    modified: int
    changed: int


def stamp_of(file: Path) -> Stamp:
    facts = file.stat()
    return Stamp(facts.st_ino, facts.st_size, facts.st_mtime_ns, facts.st_ctime_ns)


def digest_of(value: object) -> str:
    """Of anything that JSON can hold."""
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()


def checksum(file: Path) -> str:
    def read() -> str:
        with file.open("rb") as stream:
            return hashlib.file_digest(stream, "sha256").hexdigest()

    return _remembered({"": stamp_of(file)}, read)


def joint_checksum(files: Mapping[str, Path]) -> str:
    """The digest of each name with its file's checksum, sorted."""
    stamps = {f"/{name}": stamp_of(file) for name, file in files.items()}
    return _remembered(stamps, lambda: digest_of([(n, checksum(files[n])) for n in sorted(files)]))


def _remembered(stamps: dict[str, Stamp], read: Callable[[], str]) -> str:
    if sum(stamp.size + 2**14 for stamp in stamps.values()) < WORTH_REMEMBERING:
        return read()
    note = STATE / "checksums" / digest_of(stamps)[:32]
    with suppress(OSError):
        if len(known := note.read_text(errors="replace")) == 64 and known.isalnum():
            return known
    # A second write in the same tick of the clock would leave the same stamp.
    if 0 <= time.time() - max(stamp.changed for stamp in stamps.values()) / 1e9 < CLOCK_TICK:
        time.sleep(CLOCK_TICK)
    found = read()
    # A folder that is only lent for reading can still be planned in.
    with suppress(OSError), atomically(note, durable=False) as partial:
        partial.write_text(found)
    return found
