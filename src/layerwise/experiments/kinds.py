"""The kinds of figure and table, which the modules in each experiment's `tables/` declare."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, Field

from layerwise.errors import UserError
from layerwise.settings.base import Settings

type Formats = frozendict[str, tuple[str, ...]]
"""For each folder of a study's results, the suffixes of the files that go there."""

FIGURE: Formats = frozendict(figures=("pdf", "png", "csv"))
TABLE: Formats = frozendict(tables=("csv", "md", "tex"))


def each_once(names: list[str]) -> list[str]:
    if len(set(names)) < len(names):
        raise ValueError("A name is listed twice.")
    return names


Names = Annotated[list[str], Field(min_length=1), AfterValidator(each_once)]


@dataclass(frozen=True)
class Kind:
    name: str
    """What a study writes as `use`, or as the name of a target without one."""
    formats: Formats
    settings: type[BaseModel]
    plan: Callable[[Any, Any], Settings]
    """Takes the `TargetPlan` and a target's settings, adds runs, and returns a module's `Spec`."""
    heading: str = ""
    """In the report, for the target that bears the kind's name."""
    _: KW_ONLY
    notebook: str = ""
    """The stem of its notebook, if that is not the kind's name."""
    scale_note: str = "{}"
    """What it makes of the study's note on its scale."""
    holds_verdicts: bool = False
    """It judges other targets, so it is planned after them and opens the report."""


@cache
def kinds() -> frozendict[str, Kind]:
    """By name. A module without `KINDS` is a helper."""
    found: dict[str, Kind] = {}
    for file in sorted(Path(__file__).parent.glob("*/tables/[!._]*.py")):
        module = import_module(f"{__package__}.{file.parents[1].name}.tables.{file.stem}")
        for kind in getattr(module, "KINDS", ()):
            if found.setdefault(kind.name, kind) is not kind:
                raise UserError(f"{file} declares '{kind.name}', which another module does too.")
    return frozendict(sorted(found.items()))
