"""Jobs that summarise runs and present them."""

from importlib import import_module
from pathlib import Path
from typing import Any

from pydantic import SerializeAsAny, ValidationInfo, field_validator

from layerwise.settings.base import Pluggable, Settings


class Row(Settings):
    """The names that a table gives to a group of runs."""

    model: str
    dataset: str
    method: str
    from_paper: dict[str, float] = {}
    """By metric, what the paper prints for this very model, data set and method."""


class Summarise(Pluggable):
    """A table's module, and the `Spec` of that module that its `summarise` takes."""

    module: str
    spec: SerializeAsAny[Settings]

    @property
    def entry(self) -> str:
        return f"{self.module}:summarise"

    @field_validator("spec", mode="before")
    @classmethod
    def _as_the_modules_own(cls, given: Any, info: ValidationInfo) -> Any:
        return import_module(info.data["module"]).Spec.model_validate(given)


class Render(Settings):
    target: str
    notebook: str
    """The stem of a file in `notebooks/`."""
    summary: Path
    scale: str = ""
    """The note on how the study is scaled down, and on the parts that were not run."""
    files: list[str]
    """What the notebook must write."""


class Section(Settings):
    target: str
    page: Path
    holds_verdicts: bool = False


class Report(Settings):
    study: str
    scale: str
    sections: list[Section]
    headings: dict[str, str]
    """Of the targets that are not headed by their name."""
    not_run: list[str] = []
