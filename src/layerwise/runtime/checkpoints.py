"""Where a method saves its progress, so that it can go on after a kill."""

import shutil
import time
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote, unquote

from layerwise.runtime.console import tell
from layerwise.runtime.files import atomically

CHECKSUMS = ".checksums"
"""A folder for each saved file. Checksums are the names of empty files, which cannot be cut."""
EXPECTED, GROWING = ".expected", ".growing"


class _Checksum(NamedTuple):
    size: int = 0
    crc: int = 0

    def __str__(self) -> str:
        return f"{self.size}-{self.crc}"

    def extended(self, file: Path, size: int) -> _Checksum:
        """Over the file's first `size` bytes, of which this one covers the start."""
        done, crc = self
        with file.open("rb") as stream:
            stream.seek(done)
            while block := stream.read(min(size - done, 2**22)):
                done, crc = done + len(block), zlib.crc32(block, crc)
        return _Checksum(done, crc)


class Checkpoints:
    """Each saved file has a checksum. If one fails it, all go, as they build on each other.

    `notes` learns where the work resumed, and how long it trained.
    """

    def __init__(
        self, folder: Path, seconds: float = 120, notes: dict[str, Any] | None = None
    ) -> None:
        self.folder, self.seconds = folder, seconds
        self.notes = {} if notes is None else notes
        self._unsaved_since: float | None = time.monotonic()
        self._grown: dict[Path, _Checksum] = {}
        saved = [folder / unquote(each.name) for each in (folder / CHECKSUMS).glob("*")]
        if damaged := next((file for file in saved if self._is_damaged(file)), None):
            tell(f"{damaged} is damaged, so the job starts afresh.")
            for file in saved:
                file.unlink(missing_ok=True)
            shutil.rmtree(folder / CHECKSUMS)

    def is_due(self) -> bool:
        """The clock starts again at the call after a save, so a slow disk leaves time to work."""
        self._unsaved_since = self._unsaved_since or time.monotonic()
        if time.monotonic() - self._unsaved_since < self.seconds:
            return False
        self._unsaved_since = None
        return True

    def has(self, file: Path) -> bool:
        return self._checksums_of(file).is_dir() and file.exists()

    @contextmanager
    def saving(self, file: Path) -> Iterator[Path]:
        """Yields a path to write, which becomes `file`. A kill leaves the old file or the new."""
        with atomically(file) as partial:
            yield partial
            checksum = _Checksum().extended(partial, partial.stat().st_size)
            mark = self._mark(file, f"{checksum}{EXPECTED}")
        _keep_only(mark.rename(mark.with_suffix("")))

    def has_grown(self, file: Path, size: int) -> None:
        """Saves the first `size` bytes, already on disk, of a file that is only appended to."""
        self._grown[file] = self._grown.get(file, _Checksum()).extended(file, size)
        _keep_only(self._mark(file, f"{self._grown[file]}{GROWING}"))

    def _checksums_of(self, file: Path) -> Path:
        return self.folder / CHECKSUMS / quote(str(file.relative_to(self.folder)), safe="")

    def _mark(self, file: Path, name: str) -> Path:
        mark = self._checksums_of(file) / name
        mark.parent.mkdir(parents=True, exist_ok=True)
        mark.touch()
        return mark

    def _is_damaged(self, file: Path) -> bool:
        marks = list(self._checksums_of(file).iterdir())
        if not file.exists():
            return any(mark.suffix != EXPECTED for mark in marks)

        def fits(mark: Path) -> bool:
            size = (
                int(mark.stem.partition("-")[0]) if mark.suffix == GROWING else file.stat().st_size
            )
            return str(_Checksum().extended(file, size)) == mark.stem

        return not any(map(fits, marks))


def _keep_only(mark: Path) -> None:
    for other in set(mark.parent.iterdir()) - {mark}:
        other.unlink()
