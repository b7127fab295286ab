"""Writes that are whole or absent, whatever kills the job or fills the disk."""

import hashlib
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


def flush_to_disk(path: Path) -> None:
    """Network file systems may report a full disk only now."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


@contextmanager
def atomically(path: Path, durable: bool = True) -> Iterator[Path]:
    """Yields a path to write, which becomes `path` if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{os.getpid()}.{path.name}")
    try:
        yield partial
        if durable:
            flush_to_disk(partial)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def named_by_content(folder: Path, name: str, text: str) -> Path:
    """A file that holds `text`, and whose name changes exactly when `text` does."""
    file = folder / f"{hashlib.sha256(text.encode()).hexdigest()[:16]}-{name}"
    if not file.exists():
        with atomically(file, durable=False) as partial:
            partial.write_text(text, encoding="utf-8")
    return file


def files_under(folder: Path) -> list[Path]:
    """Sorted. It follows links, and leaves out hidden files and Python's caches."""
    found = []
    for inner, folders, names in folder.walk(follow_symlinks=True):
        # A link back up would never end.
        folders[:] = [
            name
            for name in folders
            if name[0] != "."
            and name != "__pycache__"
            and not inner.resolve().is_relative_to((inner / name).resolve())
        ]
        found += [inner / name for name in names if name[0] != "."]
    return sorted(found)
