"""Checkpoints from before torch 1.6, repacked so that `weights_only` reads them.

Such a file is five pickles (three of header, the weights, the storages' keys), and then each
storage's length and bytes. The pickles are only parsed here, and never run.
"""

import pickle
import pickletools
import zipfile
from pathlib import Path
from typing import Any, BinaryIO

ELEMENT_BYTES = {
    f"torch {kind}Storage": size
    for size, kinds in {
        1: ["Bool", "Byte", "Char"],
        2: ["BFloat16", "Half", "Short"],
        4: ["Float", "Int"],
        8: ["Double", "Long"],
    }.items()
    for kind in kinds
}
CHUNK_BYTES = 2**24


def repack(old: Path, new: Path) -> None:
    with old.open("rb") as stream, zipfile.ZipFile(new, "w") as archive:
        try:
            for _ in range(3):
                _strings(stream)
            weights, sizes = _weights(stream)
            archive.writestr("archive/version", "3")
            archive.writestr("archive/data.pkl", weights)
            for key in _strings(stream):
                stream.read(8)
                with archive.open(f"archive/data/{key}", "w", force_zip64=True) as storage:
                    size = sizes[key]
                    for start in range(0, size, CHUNK_BYTES):
                        wanted = min(size - start, CHUNK_BYTES)
                        if storage.write(stream.read(wanted)) < wanted:
                            raise ValueError("The file is cut short.")
        except (ValueError, LookupError, TypeError) as error:
            raise pickle.UnpicklingError(error) from error


def _strings(stream: BinaryIO) -> list[str]:
    """Those of the next pickle."""
    return [value for _, value, _ in pickletools.genops(stream) if isinstance(value, str)]


def _weights(stream: BinaryIO) -> tuple[bytes, dict[str, int]]:
    """The next pickle as the zip format spells it, and the bytes of each storage that it names."""
    start = stream.tell()
    pushed: list[tuple[Any, Any]] = []
    memo, sizes, surplus = {}, {}, set()
    for operation, value, position in pickletools.genops(stream):
        if operation.name.endswith("PUT"):
            memo[value] = pushed[-1][0]
        elif operation.name == "BINPERSID":
            # A tuple of "storage", kind, key, device, length and a None that was later dropped.
            (kind, _), (key, _), _, (length, _), (_, none_at), _ = pushed[-6:]
            sizes[key] = length * ELEMENT_BYTES[kind]
            surplus.add(none_at)
        else:
            pushed.append((memo[value] if operation.name.endswith("GET") else value, position))
    end = stream.tell()
    stream.seek(start)
    spelt = enumerate(stream.read(end - start), start)
    return bytes(byte for position, byte in spelt if position not in surplus), sizes
