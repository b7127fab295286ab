"""Mean accuracy over tasks, on their test sets and their ready-made adversarial sets."""

from collections import defaultdict
from itertools import product
from pathlib import Path
from typing import Annotated, Any

from pydantic import (
    Field,
    PositiveInt,
)
lazy import pandas as pd

from layerwise.errors import require_known, required
from layerwise.experiments.kinds import TABLE, Kind, Names
from layerwise.experiments.target_plan import TargetPlan
from layerwise.experiments.text.plan import ClassifierRuns
from layerwise.report.steps import Row
from layerwise.settings.base import Settings
lazy from layerwise.experiments.examples import read_examples
lazy from layerwise.report.intervals import (
    Estimate,
    mean_of_independent,
    percent,
)
lazy from layerwise.report.summary import Summary, labelled, tidy

GLUE_TASKS = 4
SETS = {"GLUE": "test", "AdvGLUE": "adversarial"}
CAPTION = (
    "Unweighted mean accuracy over the tasks, in percent, with 95% intervals. The adversarial "
    "texts are a fixed set that no model here was searched on, so there is one protocol."
)


class AdversarialBenchmark(Settings):
    """Mean accuracy over tasks, on their test sets and their ready-made adversarial sets."""

    classifiers: Names
    methods: Names
    grids: dict[str, dict[str, Annotated[list[Any], Field(min_length=1)]]] = {}
    """For a method, values of its settings. The best on held-out training texts is reported."""
    examples: PositiveInt | None = None
    """A limit on the held-out and the test texts of each task."""


class EvaluatedMethod(Row):
    """`dataset` is one of `SETS`."""

    tasks: dict[str, list[dict[str, Path]]]
    """For each task and seed, an evaluation for each point of the grid."""


class Spec(Settings):
    rows: list[EvaluatedMethod]


def plan_table(plan: TargetPlan, target: AdversarialBenchmark) -> Spec:
    for method in target.grids:
        require_known("method of the table", method, target.methods)
    by_model: dict[str, list[list[ClassifierRuns]]] = defaultdict(list)
    for name in target.classifiers:
        seeds = [ClassifierRuns(plan, name, seed) for seed in plan.study.text.seeds]
        by_model[seeds[0].settings.model].append(seeds)

    def evaluations(runs: ClassifierRuns, method: str) -> dict[str, Path]:
        required(
            runs.dataset.adversarial,
            f"text.datasets.{runs.settings.dataset}.adversarial",
            "the table",
        )
        grid = target.grids.get(method, {})
        points = (dict(zip(grid, values, strict=True)) for values in product(*grid.values()))
        return {
            ", ".join(f"{key} {value}" for key, value in point.items()): runs.evaluated(
                runs.method(method, **point), target.examples
            )
            for point in points
        }

    rows = []
    for dataset, (model, tasks), method in product(SETS, by_model.items(), target.methods):
        own = not plan.fidelity.scale and len(tasks) == GLUE_TASKS
        row = plan.fidelity.row(model, dataset, method, ("smaat", "5") if own else None)
        evaluated = {
            seeds[0].settings.dataset: [evaluations(runs, method) for runs in seeds]
            for seeds in tasks
        }
        rows.append(EvaluatedMethod(**vars(row), tasks=evaluated))
    return Spec(rows=rows)


def _accuracy(run: Path, split: str) -> Estimate:
    records = read_examples([run])
    return percent(records["clean_correct"][records["split"] == split])


def chosen(grid: dict[str, Path]) -> str:
    """By held-out training texts alone. The first of equals wins."""
    return max(grid, key=lambda point: _accuracy(grid[point], "validation").value)


def _numbers(row: EvaluatedMethod, split: str) -> pd.DataFrame:
    seeds = []
    for grids in zip(*row.tasks.values(), strict=True):
        tasks = {
            f"acc@{task}": _accuracy(grid[chosen(grid)], split)
            for task, grid in zip(row.tasks, grids, strict=True)
        }
        seeds.append({"mean_acc": mean_of_independent(list(tasks.values())), **tasks})
    return tidy(seeds).assign(protocol="published")


def summarise(spec: Spec) -> Summary:
    numbers = pd.concat(labelled(_numbers(row, SETS[row.dataset]), row) for row in spec.rows)
    means = numbers[numbers["metric"] == "mean_acc"].groupby(["model", "dataset"], sort=False)
    findings = [
        f"{model} on {dataset}: "
        + ", ".join(
            f"{each.method} {Estimate(each.value, each.low, each.high)}"
            for each in rows.itertuples()
        )
        + "."
        for (model, dataset), rows in means
    ]
    choices = [
        f"{row.model} {row.method} on {task}, {point}"
        for row in spec.rows
        for task, grids in row.tasks.items()
        if row.dataset == "GLUE" and (point := chosen(grids[0]))
    ]
    caption = (
        f"{CAPTION} Chosen on held-out training texts: {'; '.join(choices)}."
        if choices
        else CAPTION
    )
    return Summary(
        title="GLUE and AdvGLUE",
        caption=caption,
        findings=findings,
        numbers=numbers,
    )


KINDS = [Kind("smaat_table5", TABLE, AdversarialBenchmark, plan_table, "SMAAT Table 5")]
