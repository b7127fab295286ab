"""The runs that each target of a study used when the study last ran."""

import json
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import NamedTuple

from layerwise.runtime.files import atomically

USES = "uses.json"


class Uses(NamedTuple):
    by_target: dict[str, list[str]]
    unknown: list[str]
    """Targets that have never been planned whole, and so may own runs of format 1."""


def read_uses(study: Path) -> Uses | None:
    try:
        return Uses(**json.loads((study / USES).read_bytes()))
    except FileNotFoundError, ValueError, TypeError:
        return None


def note_uses(study: Path, planned: Mapping[str, list[Path]], incomplete: Collection[str]) -> None:
    """A target that is `incomplete` today, by a mistake or a missing key, still owns its runs."""
    before = read_uses(study)
    earlier = before.by_target if before else {}
    by_target = {name: set(map(str, folders)) for name, folders in planned.items()}
    for name in incomplete:
        by_target.setdefault(name, set()).update(earlier.get(name, []))
    unknown = [
        name for name in incomplete if not before or name not in earlier or name in before.unknown
    ]
    uses = Uses({name: sorted(folders) for name, folders in by_target.items()}, sorted(unknown))
    if uses != before:
        with atomically(study / USES) as partial:
            partial.write_text(json.dumps(uses._asdict()), encoding="utf-8")
