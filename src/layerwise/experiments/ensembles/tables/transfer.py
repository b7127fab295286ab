"""Transfer between the members of ensembles."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Self

from pydantic import (
    model_validator,
)
lazy import pandas as pd

from layerwise.experiments.ensembles.plan import EnsembleRuns
from layerwise.experiments.ensembles.tables.ensembles import AttackedEnsemble
from layerwise.experiments.ensembles.tables.members import member_metrics
from layerwise.experiments.kinds import FIGURE, Kind, Names, each_once
from layerwise.experiments.target_plan import TargetPlan
from layerwise.report.masking import flag
from layerwise.report.steps import Row
from layerwise.settings.attacks import ImageAttack
from layerwise.settings.base import Settings
from layerwise.settings.ensembles import EnsembleMethod
lazy from layerwise.experiments.examples import read_examples
lazy from layerwise.report.intervals import (
    Estimate,
)
lazy from layerwise.report.summary import Summary, labelled, tidy

CAPTION = (
    "The transfer rate is the share of images that, having fooled the attacked member, also fool "
    "another, among those that both get right when clean. Robust accuracy is the share of a "
    "member's correct images that survive. Both are means over members and seeds, with 95% "
    "intervals. Audited attacks keep to a true ball in pixel space. The authors' attack clamps "
    "standardised pixels to [0, 1], which moves them much further than its stated radius."
)


class TransferFigure(Settings):
    """Transfer between the members of an ensemble."""

    setup: str
    methods: Names
    attacks: list[str] = []
    """Run on every snapshot."""
    final_attacks: list[str] = []
    """Run on the last epoch only."""

    @model_validator(mode="after")
    def _has_an_attack(self) -> Self:
        if not each_once(self.attacks + self.final_attacks):
            raise ValueError("Name at least one attack.")
        return self


class AttackedMembers(AttackedEnsemble):
    clip: float | None
    k: int | None


class Spec(Settings):
    title: str
    attacks: dict[str, ImageAttack]
    rows: list[AttackedMembers]


def plan_row(
    runs: EnsembleRuns,
    row: Row,
    method: EnsembleMethod,
    attacks: list[str],
    on_snapshots: Sequence[str] = (),
) -> AttackedMembers:
    ensembles = runs.each_seed(method, row.method)
    return AttackedMembers(
        **vars(row),
        accuracy_floor=runs.dataset.accuracy_floor,
        attacks={
            name: [runs.members_attacked(each, name, name in on_snapshots) for each in ensembles]
            for name in attacks
        },
        clip=method.clip,
        k=method.lotos.k if method.lotos else None,
    )


def plan_figure(title: str, plan: TargetPlan, target: TransferFigure) -> Spec:
    runs, attacks, rows = (
        EnsembleRuns(plan, target.setup),
        target.attacks + target.final_attacks,
        [],
    )
    for method in target.methods:
        row = plan.fidelity.ensemble_row(target.setup, method)
        rows.append(plan_row(runs, row, runs.method(method), attacks, target.attacks))
    return Spec(
        title=f"{title}: {runs.setup.model} on {runs.setup.dataset}",
        attacks={name: runs.study.attacks[name] for name in attacks},
        rows=rows,
    )


def numbers_of(row: AttackedMembers, attacks: dict[str, ImageAttack]) -> pd.DataFrame:
    tables = []
    for name, attack in attacks.items():
        by_epoch: dict[int, list[dict[str, Estimate]]] = defaultdict(list)
        for run in row.attacks[name]:
            for epoch, records in read_examples([run]).groupby("epoch"):
                metrics = member_metrics(records, attack.protocol, attack.targeted)
                accuracy = metrics["member_acc"]
                smoke = flag(accuracy.value < row.accuracy_floor, accuracy.n)
                by_epoch[epoch].append(metrics | {"flag_smoke_run": smoke})
        where = {"attack": name, "protocol": attack.protocol}
        tables += [tidy(seeds).assign(**where, epoch=epoch) for epoch, seeds in by_epoch.items()]
    swept = {"clip": row.clip or math.nan, "k": row.k or math.nan}
    return labelled(pd.concat(tables, ignore_index=True).assign(**swept), row)


def _findings(numbers: pd.DataFrame) -> Iterator[str]:
    final = numbers[numbers["epoch"] == numbers["epoch"].max()]

    def by_method(rows: pd.DataFrame, metric: str) -> pd.DataFrame:
        return rows[rows["metric"] == metric].drop_duplicates("method").set_index("method")

    smoke = by_method(final, "flag_smoke_run").query("value == 1").index
    for protocol, rows in final.sort_values("protocol", kind="stable").groupby("protocol"):
        attack = rows["attack"].iloc[0]
        rates = by_method(rows[rows["attack"] == attack], "transfer_rate").dropna(subset="value")
        if rates.empty:
            yield f"The {protocol} attack ({attack}) fools no member, so nothing can transfer."
            continue
        first, *others = rates.itertuples()
        phrases = [f"{first.value:.0f}% of fooling images transfer between {first.Index} members"]
        for other in others:
            change = (
                "lower" if other.high < first.low else "higher" if other.low > first.high else ""
            )
            judged = first.Index not in smoke and other.Index not in smoke
            verdict = f" ({f'clearly {change}' if change else 'no clear change'})" if judged else ""
            phrases.append(f"{other.value:.0f}% with {other.Index}{verdict}")
        yield f"Under the {protocol} attack ({attack}), {', '.join(phrases)}."
    accuracies = by_method(final, "member_acc")["value"].items()
    yield (
        "Members' clean accuracy: "
        + ", ".join(f"{name} {value:.0f}%" for name, value in accuracies)
        + "."
    )
    if len(smoke):
        yield f"Below the accuracy floor, and so evidence for nothing: {', '.join(smoke)}."


def summarise(spec: Spec) -> Summary:
    numbers = pd.concat([numbers_of(row, spec.attacks) for row in spec.rows], ignore_index=True)
    return Summary(
        title=spec.title,
        caption=CAPTION,
        findings=list(_findings(numbers)),
        numbers=numbers,
    )


KINDS = [
    Kind(
        f"lotos_fig{number}",
        FIGURE,
        TransferFigure,
        partial(plan_figure, title),
        f"LOTOS Figure {number}",
    )
    for number, title in [
        (1, "The clipping bound and transfer"),
        (3, "Transfer between members"),
        (4, "Transfer between architectures"),
        (5, "Singular vectors in the penalty"),
    ]
]
