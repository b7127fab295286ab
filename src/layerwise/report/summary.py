"""What a notebook and the report are told about a target."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Self

import pandas as pd
from pydantic import BaseModel, ConfigDict, Field

from layerwise.jobs.records import notes_of
from layerwise.report.intervals import Estimate, over_seeds
from layerwise.report.steps import Row

TIDY = [
    "model",
    "dataset",
    "method",
    "metric",
    "protocol",
    "value",
    "low",
    "high",
    "n",
    "published",
]


FOR_PAIRING = ["seeds", "examples"]


class Example(BaseModel):
    """An attacked text, in pieces: each is some text and, for a swap, the word it replaced."""

    about: str
    pieces: list[tuple[str, str | None]]


class Summary(BaseModel):
    model_config = ConfigDict(arbitrary_types_allowed=True)

    title: str
    caption: str
    scale: str = ""
    """Filled in when the page is drawn, so that studies share summaries."""
    findings: list[str] = []
    examples: list[Example] = []
    numbers: pd.DataFrame = Field(exclude=True, default_factory=pd.DataFrame)

    def save(self, folder: Path) -> None:
        self.numbers.to_parquet(folder / "numbers.parquet", index=False)
        (folder / "summary.json").write_text(self.model_dump_json(), encoding="utf-8")

    @classmethod
    def load(cls, folder: Path) -> Self:
        summary = cls.model_validate_json((folder / "summary.json").read_bytes())
        summary.numbers = pd.read_parquet(folder / "numbers.parquet")
        return summary


def tidy(
    seeds: list[dict[str, Estimate]], examples: Sequence[dict[str, pd.Series]] = ()
) -> pd.DataFrame:
    """A row for each metric. A flag that one seed raises is raised.

    Each seed's estimate and `examples` stay in the row, so that effects can be paired.
    """
    rows = []
    for name in seeds[0]:
        estimates = [each[name] for each in seeds]
        estimate = max(estimates) if name.startswith("flag_") else over_seeds(estimates)
        values = [each[name].astype(float).tolist() for each in examples if name in each]
        kept = {"seeds": [list(map(float, each)) for each in estimates], "examples": values or None}
        rows.append({"metric": name, **estimate._asdict(), **kept})
    return pd.DataFrame(rows)


def labelled(numbers: pd.DataFrame, row: Row) -> pd.DataFrame:
    """Names the numbers. The paper's values go beside those of the authors' protocol only."""
    from_paper = numbers["metric"].map(row.from_paper).astype(float)
    values = from_paper.where(numbers["protocol"] == "published")
    named = numbers.assign(
        model=row.model, dataset=row.dataset, method=row.method, published=values
    )
    return named[TIDY + [column for column in named if column not in TIDY]]


def training_minutes(run: Path) -> Estimate:
    """Undefined for a model that was loaded and not trained."""
    return Estimate(notes_of(run).get("training_seconds", math.nan) / 60, n=1)
