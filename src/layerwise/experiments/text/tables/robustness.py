"""Text classifiers' accuracy, clean and under attack."""

from itertools import groupby, product
from pathlib import Path
from typing import Annotated

from pydantic import (
    Field,
    PositiveInt,
)
lazy import pandas as pd

from layerwise.errors import UserError
from layerwise.experiments.kinds import TABLE, Kind, Names
from layerwise.experiments.target_plan import TargetPlan
from layerwise.experiments.text.plan import ClassifierRuns
from layerwise.experiments.text.tables.classifiers import (
    AttackedClassifier,
    attacks_on,
    comparisons,
    numbers_of,
    survivals,
    trained_seeds,
)
from layerwise.experiments.text.tables.flipped import flipped_texts
from layerwise.experiments.text.tables.survival import Survival
from layerwise.settings.base import PROTOCOLS, Settings
lazy from layerwise.experiments.examples import read_examples
lazy from layerwise.report.intervals import (
    percent,
)
lazy from layerwise.report.summary import Summary, labelled, tidy

CAPTION = (
    "Percentages of the attacked test texts, with 95% intervals. The published protocol is the "
    "authors' search on probabilities. To count as audited, a text must also survive a search on "
    "the logit margin and the examples that fooled the standard model."
)


class RobustnessTable(Settings):
    """Accuracy of text classifiers, clean and under attack."""

    classifiers: Names
    methods: Names
    attacks: Names
    window_keeps: list[Annotated[float, Field(gt=0, le=1)]] = []
    """Other similarity limits, tried with the last attack on the first classifier and method."""
    clean_examples: PositiveInt | None = None
    """Also measure clean accuracy on up to this many texts, as `clean_acc_all`."""


class Spec(Settings):
    rows: list[AttackedClassifier]
    split: str = "test"
    """Of the texts in the rows' `evaluations`."""
    limits: dict[float, list[Path]] = {}
    """The first row's last attack, by its `window_keeps`."""


def plan_table(plan: TargetPlan, target: RobustnessTable) -> Spec:
    rows = []
    for name, method in product(target.classifiers, target.methods):
        models = trained_seeds(plan, name, method)
        row = plan.fidelity.classifier_row(name, method, ("smaat", "1"))
        attacks = attacks_on(models, target.attacks)
        evaluations = [
            runs.evaluated(model, target.clean_examples)
            for model, runs in models.items()
            if target.clean_examples
        ]
        rows.append(AttackedClassifier(**vars(row), attacks=attacks, evaluations=evaluations))
    limits = _plan_limits(plan, target) if target.window_keeps else {}
    return Spec(rows=rows, split=plan.study.text.attacked_split, limits=limits)


def _plan_limits(plan: TargetPlan, target: RobustnessTable) -> dict[float, list[Path]]:
    runs = ClassifierRuns(plan, target.classifiers[0], plan.study.text.seeds[0])
    model, attack = runs.method(target.methods[0]), target.attacks[-1]
    if (usual := getattr(plan.study.text.attacks[attack], "window_keeps", None)) is None:
        raise UserError(f"`window_keeps` varies a limit that the attack '{attack}' does not have.")
    return {usual: runs.attacked(model, attack)} | {
        keeps: runs.attacked(model, attack, window_keeps=keeps, window_cosine=None)
        for keeps in target.window_keeps
    }


def _numbers(row: AttackedClassifier, seeds: list[Survival], split: str) -> pd.DataFrame:
    evaluations = (read_examples([run]) for run in row.evaluations)
    correct = [each["clean_correct"][each["split"] == split] for each in evaluations]
    estimates = [{"clean_acc_all": percent(each)} for each in correct]
    return labelled(
        numbers_of(seeds, estimates, [{"clean_acc_all": each} for each in correct]), row
    )


def _by_limit(row: AttackedClassifier, limits: dict[float, list[Path]]) -> tuple[pd.DataFrame, str]:
    attack = list(row.attacks)[-1]
    held = {keeps: Survival({attack: read_examples(limits[keeps])}) for keeps in sorted(limits)}
    metrics = {
        protocol: {
            f"aua_{attack}@keeps_{keeps:g}": percent(each.under(attack, protocol))
            for keeps, each in held.items()
        }
        for protocol in PROTOCOLS
    }
    numbers = pd.concat(
        [tidy([each]).assign(protocol=protocol) for protocol, each in metrics.items()]
    )
    phrases = (
        f"{each.value:.0f}% at {keeps:.0%}"
        for keeps, each in zip(held, metrics["audited"].values(), strict=True)
    )
    return labelled(numbers, row), (
        f"How much the similarity limit matters, by the share of nearest-neighbour swaps that it "
        f"admits: under {attack}, {row.model} ({row.method}) keeps {', '.join(phrases)}."
    )


def summarise(spec: Spec) -> Summary:
    measured = [(row, survivals(row)) for row in spec.rows]
    tables = [_numbers(row, seeds, spec.split) for row, seeds in measured]
    findings = comparisons(measured)
    if spec.limits:
        numbers, finding = _by_limit(spec.rows[0], spec.limits)
        tables.append(numbers)
        findings.append(finding)
    groups = groupby(spec.rows, key=lambda row: (row.model, row.dataset))
    return Summary(
        title="Text classifiers under word substitution",
        caption=CAPTION,
        findings=findings,
        examples=[each for _, rows in groups for each in flipped_texts(next(rows))][:6],
        numbers=pd.concat(tables),
    )


KINDS = [Kind("smaat_table1", TABLE, RobustnessTable, plan_table, "SMAAT Table 1")]
