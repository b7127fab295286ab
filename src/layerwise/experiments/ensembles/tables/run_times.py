"""Measured training times of the ensemble methods."""

from collections import defaultdict

from pydantic import (
    PositiveInt,
)

from layerwise.experiments.ensembles.plan import EnsembleRuns
from layerwise.experiments.kinds import TABLE, Kind, Names
from layerwise.experiments.target_plan import TargetPlan
from layerwise.jobs.records import notes_of
from layerwise.report.timings import TimedMethod, timed_numbers
from layerwise.settings.base import Settings
lazy from layerwise.report.summary import Summary


class RunTimes(Settings):
    """Seconds an epoch. A method's ratio is to the first method with the same objective."""

    setups: Names
    methods: Names
    steps: PositiveInt = 50
    """Steps in each of five timings."""


class Spec(Settings):
    rows: list[TimedMethod]


def plan_table(plan: TargetPlan, target: RunTimes) -> Spec:
    rows = []
    for name in target.setups:
        runs = EnsembleRuns(plan, name)
        timings = runs.timed(target.methods, target.steps)
        for method in target.methods:
            objective = runs.method(method).objective
            baseline = next(
                each for each in target.methods if runs.method(each).objective == objective
            )
            row = vars(plan.fidelity.ensemble_row(name, method, ("lotos", "runtime")))
            rows.append(TimedMethod(**row, timings=timings, baseline=baseline))
    return Spec(rows=rows)


def summarise(spec: Spec) -> Summary:
    numbers = timed_numbers(spec.rows, {"time": "epoch_seconds"}, "time_ratio")
    ratios = defaultdict(list)
    for each in numbers[numbers["metric"] == "time_ratio"].itertuples():
        ratios[each.model].append(f"{each.method} {each.value:.2f} times {each.baseline}")
    devices = ", ".join(dict.fromkeys(notes_of(row.timings)["device"] for row in spec.rows))
    return Summary(
        title="Training time of ensembles",
        caption=f"Seconds an epoch on {devices}, clip events included, with 95% intervals over "
        "five timings. The slides state neither unit nor hardware, so compare ratios only.",
        findings=[f"{model}: {', '.join(phrases)}." for model, phrases in ratios.items()],
        numbers=numbers,
    )


KINDS = [Kind("lotos_table4", TABLE, RunTimes, plan_table, "LOTOS Table 4")]
