"""Mean accuracy over tasks, on their test sets and their ready-made adversarial sets."""

from pathlib import Path

import pandas as pd

from layerwise.experiments.examples import read_examples
from layerwise.experiments.summaries import EvaluatedMethod, SummariseBenchmark
from layerwise.report.intervals import Estimate, mean_of_independent, percent
from layerwise.report.summary import Summary, labelled, tidy

SETS = {"GLUE": "test", "AdvGLUE": "adversarial"}
CAPTION = (
    "Unweighted mean accuracy over the tasks, in percent, with 95% intervals. The adversarial "
    "texts are a fixed set that no model here was searched on, so there is one protocol."
)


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


def summarise(spec: SummariseBenchmark) -> Summary:
    numbers = pd.concat(
        labelled(_numbers(row, split), row.model_copy(update={"dataset": name}), spec.published)
        for name, split in SETS.items()
        for row in spec.rows
    )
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
        if (point := chosen(grids[0]))
    ]
    caption = (
        f"{CAPTION} Chosen on held-out training texts: {'; '.join(choices)}."
        if choices
        else CAPTION
    )
    return Summary(
        title="GLUE and AdvGLUE",
        caption=caption,
        scale=spec.scale,
        findings=findings,
        numbers=numbers,
    )
