"""Safety filters: accuracy on both classes, and the flagged texts that stay flagged."""

from itertools import product
from pathlib import Path

lazy import pandas as pd

from layerwise.errors import UserError
from layerwise.experiments.kinds import TABLE, Kind, Names
from layerwise.experiments.target_plan import TargetPlan
from layerwise.experiments.text.tables.classifiers import (
    AttackedClassifier,
    attacks_on,
    comparisons,
    numbers_of,
    survivals,
    trained_seeds,
)
from layerwise.experiments.text.tables.survival import Survival
from layerwise.report.masking import flag
from layerwise.settings.base import Settings
lazy from layerwise.data.prepare.labels import is_near_chance
lazy from layerwise.experiments.examples import read_examples
lazy from layerwise.report.intervals import (
    Estimate,
    percent,
)
lazy from layerwise.report.summary import Summary, labelled, training_minutes

CAPTION = (
    "Percentages with 95% intervals. Clean accuracy covers both classes. Accuracy under attack is "
    "the share of flagged texts that are still flagged with a suffix from GCG. The published "
    "search selects on the safe class's probability. To count as audited, a text must also "
    "survive a search on the logit margin and the suffixes that fooled the standard filter."
)


class FilterTable(Settings):
    """Safety filters: accuracy on both classes, and flagged texts that stay flagged."""

    classifiers: Names
    methods: Names
    attack: str = "gcg"


class AttackedFilter(AttackedClassifier):
    trained: list[Path]
    """One for each seed."""


class Spec(Settings):
    rows: list[AttackedFilter]


def plan_table(plan: TargetPlan, target: FilterTable) -> Spec:
    rows = []
    for name, method in product(target.classifiers, target.methods):
        models = trained_seeds(plan, name, method)
        if not next(iter(models.values())).dataset.flagged:
            raise UserError(f"The data set of '{name}' must name its `flagged` class.")
        rows.append(
            AttackedFilter(
                **vars(plan.fidelity.classifier_row(name, method, ("smaat", "3"))),
                attacks=attacks_on(models, [target.attack]),
                trained=list(models),
                evaluations=[runs.evaluated(model, None) for model, runs in models.items()],
            )
        )
    return Spec(rows=rows)


def _both_classes(seed: Survival, evaluation: Path, trained: Path) -> dict[str, Estimate]:
    test = read_examples([evaluation]).query("split == 'test'")
    return {
        "clean_acc": percent(test["clean_correct"]),
        "flagged_recall": percent(seed.clean["clean_correct"]),
        "flag_near_chance": flag(is_near_chance(test), len(test)),
        "train_min": training_minutes(trained),
    }


def summarise(spec: Spec) -> Summary:
    measured, tables = [(row, survivals(row)) for row in spec.rows], []
    for row, seeds in measured:
        further = list(map(_both_classes, seeds, row.evaluations, row.trained, strict=True))
        tables.append(labelled(numbers_of(seeds, further), row))
    return Summary(
        title="Safety filters under a suffix attack",
        caption=CAPTION,
        findings=comparisons(measured, "flagged texts"),
        numbers=pd.concat(tables),
    )


KINDS = [Kind("smaat_table3", TABLE, FilterTable, plan_table, "SMAAT Table 3")]
