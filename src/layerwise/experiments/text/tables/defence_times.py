"""Measured training and inference times of the text defences."""

from pydantic import (
    Field,
    PositiveInt,
)

from layerwise.experiments.kinds import TABLE, Kind, Names
from layerwise.experiments.target_plan import TargetPlan
from layerwise.experiments.text.plan import ClassifierRuns
from layerwise.jobs.records import notes_of
from layerwise.report.timings import TimedMethod, timed_numbers
from layerwise.settings.base import Settings
lazy from layerwise.report.summary import Summary


class DefenceTimes(Settings):
    """Training and inference times of text defences."""

    classifier: str
    methods: Names
    texts: int = Field(default=2500, ge=32)
    """Training texts that are timed. The time is scaled to the whole training set."""
    repeats: PositiveInt = 10


class Spec(Settings):
    rows: list[TimedMethod]


def plan_table(plan: TargetPlan, target: DefenceTimes) -> Spec:
    runs = ClassifierRuns(plan, target.classifier, plan.study.text.seeds[0])
    timings = runs.timed(target.methods, target.texts, target.repeats)
    rows = (
        plan.fidelity.classifier_row(target.classifier, method, ("smaat", "2"))
        for method in target.methods
    )
    return Spec(
        rows=[TimedMethod(**vars(row), timings=timings, baseline=target.methods[0]) for row in rows]
    )


def summarise(spec: Spec) -> Summary:
    columns = {name: name for name in ("train_min_per_epoch", "inference_ms_per_sample")}
    numbers = timed_numbers(spec.rows, columns, "train_time_ratio")
    ratios = numbers[numbers["metric"] == "train_time_ratio"]
    phrases = [f"{each.method} {each.value:.2g}" for each in ratios.itertuples()]
    first = spec.rows[0]
    return Summary(
        title="Training and inference time of text defences",
        caption=f"Measured on {notes_of(first.timings)['device']} on part of the training set, and "
        "scaled to all of it, with 95% intervals over repeats. An epoch's time includes its share "
        "of any caching. The paper timed a V100, so compare ratios only.",
        findings=[f"An epoch's time, as a multiple of {first.baseline}'s: {', '.join(phrases)}."],
        numbers=numbers,
    )


KINDS = [Kind("smaat_table2", TABLE, DefenceTimes, plan_table, "SMAAT Table 2")]
