"""The settings that the safety filters were trained with, read from their records."""

from pathlib import Path

lazy import pandas as pd

from layerwise.experiments.filters.tables import filters
from layerwise.experiments.kinds import TABLE, Kind
from layerwise.experiments.target_plan import TargetPlan
from layerwise.jobs.records import read_record
from layerwise.report.steps import Row
from layerwise.settings.base import Settings
lazy from layerwise.report.intervals import (
    Estimate,
)
lazy from layerwise.report.summary import Summary, labelled, tidy


class FilterSettings(Settings):
    """The learning rates and radii that a table's filters were trained with."""

    filter_table: str = "smaat_table3"


class TrainedFilter(Row):
    trained: Path


class Spec(Settings):
    rows: list[TrainedFilter]


def plan_table(plan: TargetPlan, target: FilterSettings) -> Spec:
    rows = filters.plan_table(plan, plan.target(target.filter_table, filters.FilterTable)).rows
    return Spec(
        rows=[
            TrainedFilter(
                model=row.model, dataset=row.dataset, method=row.method, trained=row.trained[0]
            )
            for row in rows
        ]
    )


def summarise(spec: Spec) -> Summary:
    tables = []
    for row in spec.rows:
        settings = read_record(row.trained)["settings"]
        used = (settings["schedule"] or {}) | settings["defence"]
        used["radius"] = used.get("radius", used.get("step_size"))
        names = [
            name
            for name in ("learning_rate", "radius", "steps", "epochs")
            if used.get(name) is not None
        ]
        if names:
            metrics = {name: Estimate(used[name], n=1) for name in names}
            tables.append(labelled(tidy([metrics]).assign(protocol="published"), row))
    return Summary(
        title="Settings of the safety filters",
        caption="What each filter was really trained with. FreeLB++ has no ball, so its radius is "
        "the length of one ascent step.",
        numbers=pd.concat(tables),
    )


KINDS = [Kind("smaat_table6", TABLE, FilterSettings, plan_table, "SMAAT Table 6")]
