"""Robustness, clean accuracy and run time side by side, taken from the tables' summaries."""

from pathlib import Path
from typing import Any

lazy import pandas as pd

from layerwise.errors import require_known
from layerwise.experiments.filters.tables import filters
from layerwise.experiments.kinds import FIGURE, Kind
from layerwise.experiments.retrieval.tables import retrieval
from layerwise.experiments.target_plan import TargetPlan
from layerwise.experiments.text.tables import defence_times, robustness
from layerwise.settings.base import Settings
from layerwise.settings.retrieval import Retrievers
lazy from layerwise.report.summary import Summary

CAPTION = (
    "Up and to the right is better. A marker's area grows with the method's training time; a "
    "method that was not timed has the smallest. Bars are 95% intervals."
)


class Tradeoffs(Settings):
    """Robustness against clean accuracy and run time. The numbers are those of the tables."""

    classifier: str | None = None
    """One of `classifier_table`'s. Run times are `time_table`'s."""
    retriever: bool = False
    """`retriever_table`'s."""
    filter: str | None = None
    """One of `filter_table`'s classifiers."""
    classifier_table: str = "smaat_table1"
    time_table: str = "smaat_table2"
    filter_table: str = "smaat_table3"
    retriever_table: str = "smaat_table4"


class Tradeoff(Settings):
    """One panel: a model and data set of another summary."""

    title: str
    summary: Path
    model: str
    dataset: str
    robustness: str = "aua_mean"
    generalisation: str = "clean_acc"
    times: Path | None = None
    """The summary with the run times, if it is another."""
    time: str = "train_min"


class Spec(Settings):
    panels: list[Tradeoff]


def plan_figure(plan: TargetPlan, target: Tradeoffs) -> Spec:
    def classifier(
        title: str, name: str, listed: list[str], spec: Settings, **time: Any
    ) -> Tradeoff:
        require_known(f"{title.lower()} of its table", name, listed)
        row, summary = plan.fidelity.classifier_row(name, ""), plan.summarised(spec)
        return Tradeoff(title=title, summary=summary, model=row.model, dataset=row.dataset, **time)

    panels = []
    if target.classifier:
        table = plan.target(target.classifier_table, robustness.RobustnessTable)
        timed = plan.target(target.time_table, defence_times.DefenceTimes)
        panels.append(
            classifier(
                "Classifier",
                target.classifier,
                table.classifiers,
                robustness.plan_table(plan, table),
                times=plan.summarised(defence_times.plan_table(plan, timed)),
                time="train_min_per_epoch",
            )
        )
    if target.retriever:
        retrievers = plan.target(target.retriever_table, Retrievers)
        depth = retrievers.depths[0]
        panels.append(
            Tradeoff(
                title="Retriever",
                summary=plan.summarised(retrieval.plan_table(plan, retrievers)),
                model=retrievers.model,
                dataset=retrievers.dataset,
                robustness=f"robust_recall_at_{depth}_n{max(retrievers.passages)}",
                generalisation=f"recall_at_{depth}",
            )
        )
    if target.filter:
        listed = plan.target(target.filter_table, filters.FilterTable)
        spec = filters.plan_table(plan, listed)
        panels.append(classifier("Filter", target.filter, listed.classifiers, spec))
    plan.require_any(panels, "panel")
    return Spec(panels=panels)


def _panel(panel: Tradeoff) -> pd.DataFrame:
    numbers = Summary.load(panel.summary).numbers
    numbers = numbers[(numbers["model"] == panel.model) & (numbers["dataset"] == panel.dataset)]
    times = Summary.load(panel.times).numbers if panel.times else numbers
    time_of = (
        times[times["metric"] == panel.time].drop_duplicates("method").set_index("method")["value"]
    )
    roles = {panel.robustness: "robustness", panel.generalisation: "generalisation"}
    shown = numbers[numbers["metric"].isin(roles)]
    return shown.assign(
        role=shown["metric"].map(roles), time=shown["method"].map(time_of), panel=panel.title
    )


def summarise(spec: Spec) -> Summary:
    return Summary(
        title="Robustness, clean performance and training time",
        caption=CAPTION,
        numbers=pd.concat(map(_panel, spec.panels)),
    )


KINDS = [Kind("smaat_fig2", FIGURE, Tradeoffs, plan_figure, "SMAAT Figure 2")]
