"""The record that lies in each run's folder and says how the run was made."""

import json
from pathlib import Path
from typing import Any

from layerwise.errors import UserError
from layerwise.jobs.content import checksum, digest_of, joint_checksum

FORMAT_VERSION = 2
RECORD = "record.json"


def write_record(folder: Path, facts: dict[str, Any]) -> None:
    files = {str(f.relative_to(folder)): f for f in sorted(folder.rglob("*")) if f.is_file()}
    record = {
        "format_version": FORMAT_VERSION,
        **facts,
        "files": {name: file.stat().st_size for name, file in files.items()},
        "checksums": {name: checksum(file) for name, file in files.items()},
    }
    (folder / RECORD).write_text(json.dumps(record, indent=1, allow_nan=False), encoding="utf-8")


def read_record(folder: Path) -> dict[str, Any]:
    record: dict[str, Any] = json.loads((folder / RECORD).read_bytes())
    if record["format_version"] > FORMAT_VERSION:
        raise UserError(
            f"{folder} has format version {record['format_version']}, and this release reads "
            f"up to {FORMAT_VERSION}. Upgrade layerwise."
        )
    return record


def notes_of(folder: Path) -> dict[str, Any]:
    notes: dict[str, Any] = read_record(folder)["notes"]
    return notes


def result_digest(record: dict[str, Any]) -> str | None:
    """Of the run's files. Format 1 has none."""
    return digest_of(sorted(record["checksums"].items())) if "checksums" in record else None


def is_intact(folder: Path) -> bool:
    """Whether every file is as it was written. Format 1 recorded only their sizes."""
    try:
        record = read_record(folder)
        files = {name: folder / name for name in record["files"]}
        if any(file.stat().st_size != record["files"][name] for name, file in files.items()):
            return False
        if record["format_version"] == 1:
            return True
        return joint_checksum(files) == result_digest(record)
    except FileNotFoundError, NotADirectoryError, KeyError, json.JSONDecodeError, UnicodeError:
        return False
