"""The record that lies in each run's folder and says how the run was made."""

import json
from pathlib import Path
from typing import Any

from layerwise.errors import UserError

FORMAT_VERSION = 1
RECORD = "record.json"


def write_record(folder: Path, facts: dict[str, Any]) -> None:
    files = sorted(path for path in folder.rglob("*") if path.is_file())
    sizes = {str(path.relative_to(folder)): path.stat().st_size for path in files}
    record = {"format_version": FORMAT_VERSION, **facts, "files": sizes}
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


def first_damaged_file(folder: Path) -> Path | None:
    """A file of the run that is missing, or is not the size that it was written with."""
    if not (folder / RECORD).is_file():
        return folder / RECORD
    for name, size in read_record(folder)["files"].items():
        if not (folder / name).is_file() or (folder / name).stat().st_size != size:
            return Path(folder / name)
    return None
