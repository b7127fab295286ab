"""What a check is given, and what it finds."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

from layerwise.experiments.study import StudyPlan
from layerwise.jobs.runs import Run
from layerwise.jobs.site import Site


class Finding(NamedTuple):
    check: str
    verdict: Literal["ok", "note", "FAIL"]
    text: str
    """For a failure, its cause and its remedy."""


@dataclass
class Work:
    plan: StudyPlan
    site: Site
    runs: list[Run]
    """Those that are yet to be made."""

    @cached_property
    def gpu_runs(self) -> list[Run]:
        return [run for run in self.runs if run.cost.gpu]
