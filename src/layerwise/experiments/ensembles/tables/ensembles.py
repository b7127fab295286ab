"""Accuracy of whole ensembles, clean and under attack."""

import re
from collections.abc import Iterator
from functools import partial
from itertools import product
from pathlib import Path

lazy import pandas as pd

from layerwise.experiments.ensembles.plan import EnsembleRuns
from layerwise.experiments.kinds import TABLE, Kind, Names
from layerwise.experiments.target_plan import TargetPlan
from layerwise.report.masking import COMMON, flag
from layerwise.report.steps import Row
from layerwise.settings.attacks import ImageAttack
from layerwise.settings.base import Settings
from layerwise.settings.ensembles import EnsembleMethod
lazy from layerwise.experiments.examples import read_examples
lazy from layerwise.report.intervals import (
    Estimate,
    paired_points,
    percent,
    wilson,
)
lazy from layerwise.report.summary import Summary, labelled, tidy

CAPTION = (
    "Percentages, with 95% intervals over images and seeds. Black-box images come from the members "
    "of a plain ensemble with its own seed. Published: the share of images that both sides get "
    "right and that survive the authors' attack. Audited: the share of all images that survive "
    "every surrogate and white-box attacks on the whole ensemble, within a true ball."
)


class EnsembleTable(Settings):
    """Accuracy of whole ensembles, clean and under black-box and white-box attacks."""

    setups: Names
    methods: Names
    attacks: Names
    """The first of each protocol gives `robust_acc`."""


class AttackedEnsemble(Row):
    accuracy_floor: float
    attacks: dict[str, list[Path]]
    """For each attack, a run for each seed."""


class Spec(Settings):
    title: str
    attacks: dict[str, ImageAttack]
    rows: list[AttackedEnsemble]


def plan_row(
    runs: EnsembleRuns, row: Row, method: EnsembleMethod, attacks: list[str]
) -> AttackedEnsemble:
    ensembles = runs.each_seed(method, row.method)
    attacked = {name: [runs.attacked(each, name) for each in ensembles] for name in attacks}
    return AttackedEnsemble(
        **vars(row), accuracy_floor=runs.dataset.accuracy_floor, attacks=attacked
    )


def plan_table(title: str, slide: str, plan: TargetPlan, target: EnsembleTable) -> Spec:
    rows = []
    for setup, method in product(target.setups, target.methods):
        runs = EnsembleRuns(plan, setup)
        row = plan.fidelity.ensemble_row(setup, method, ("lotos", slide))
        rows.append(plan_row(runs, row, runs.method(method), target.attacks))
    attacks = {name: plan.study.ensembles.attacks[name] for name in target.attacks}
    return Spec(title=title, attacks=attacks, rows=rows)


def slug(attack: str) -> str:
    return re.sub(r"[^a-z0-9.]+", "_", attack.lower()).strip("_")


def survives(records: pd.DataFrame, components: str = "") -> pd.Series:
    """For each image, whether it is right when clean and under all components so named."""
    chosen = records[records["component"].str.startswith(components)]
    return (chosen["clean_correct"] & ~chosen["fooled"]).groupby(chosen["row_id"]).all()


def clean_accuracy(records: pd.DataFrame) -> Estimate:
    return percent(records.drop_duplicates("row_id")["clean_correct"])


def _published(records: pd.DataFrame) -> dict[str, Estimate]:
    """The authors' script saves counts but no accuracy, so each possible reading is given."""
    both = records[records["source_correct"] & records["clean_correct"]]
    transferred = both["source_fooled"] & both["fooled"]

    def pooled(held: pd.Series) -> Estimate:
        return wilson(held.mean(), len(held) / records["component"].nunique())

    return {
        "robust_acc": pooled(~transferred),
        "robust_acc_of_fooling": pooled(~transferred[both["source_fooled"]]),
        "acc_under_attack": pooled(~records["fooled"]),
    }


def _audited(records: pd.DataFrame) -> dict[str, Estimate]:
    white, black = survives(records, "pgd"), survives(records, "surrogate")
    direct = records[records["component"] == "pgd"]
    zero_gradients = percent(direct["zero_gradient"] & direct["clean_correct"])
    metrics = {
        "robust_acc": percent(survives(records)),
        "robust_acc_white_box": percent(white),
        "robust_acc_black_box": percent(black),
        "flag_zero_gradients": flag(zero_gradients.value >= COMMON, len(white)),
        "flag_black_box_wins": flag(paired_points(white, black).low > 0, len(white)),
    }
    automatic = survives(records, "autoattack")
    return metrics | ({"robust_acc_autoattack": percent(automatic)} if len(automatic) else {})


def numbers_of(row: AttackedEnsemble, attacks: dict[str, ImageAttack]) -> pd.DataFrame:
    """The first attack of a protocol names its metrics plainly; later ones add their names."""
    frames, led = [], set()
    for name, attack in attacks.items():
        leads, seeds, examples = attack.protocol not in led, [], []
        led.add(attack.protocol)
        for run in row.attacks[name]:
            records = read_examples([run])
            metrics = (_audited if attack.protocol == "audited" else _published)(records)
            if leads and attack.protocol == "audited":
                examples.append({"robust_acc": survives(records)})
            if leads:
                clean = clean_accuracy(records)
                smoke = flag(clean.value < row.accuracy_floor, clean.n)
                metrics = {"clean_acc": clean, **metrics, "flag_smoke_run": smoke}
            seeds.append({key if leads else f"{key}@{slug(name)}": v for key, v in metrics.items()})
        frames.append(tidy(seeds, examples).assign(protocol=attack.protocol, attack=name))
    return pd.concat(frames, ignore_index=True)


def _findings(numbers: pd.DataFrame) -> Iterator[str]:
    for (model, dataset), rows in numbers.groupby(["model", "dataset"], sort=False):
        smoke = rows["method"][(rows["metric"] == "flag_smoke_run") & (rows["value"] == 1)].unique()
        robust = rows[(rows["metric"] == "robust_acc") & ~rows["method"].isin(smoke)]
        sentences = [
            f"{protocol.capitalize()} robust accuracy ({values['attack'].iloc[0]}): "
            + ", ".join(f"{each.method} {each.value:.0f}%" for each in values.itertuples())
            + "."
            for protocol, values in robust.groupby("protocol")
        ]
        if len(smoke):
            sentences.append(f"Smoke runs, below the accuracy floor: {', '.join(smoke)}.")
        yield f"{model} on {dataset}. {' '.join(sentences)}"


def summarise(spec: Spec) -> Summary:
    tables = [labelled(numbers_of(row, spec.attacks), row) for row in spec.rows]
    numbers = pd.concat(tables, ignore_index=True)
    findings = list(_findings(numbers))
    return Summary(title=spec.title, caption=CAPTION, findings=findings, numbers=numbers)


KINDS = [
    Kind(
        f"lotos_table{number}",
        TABLE,
        EnsembleTable,
        partial(plan_table, title, slide),
        f"LOTOS Table {number}",
    )
    for number, title, slide in [
        (1, "Ensembles under attack", "ensembles"),
        (2, "LOTOS with TRS", "trs"),
        (3, "LOTOS with TRS and DVERGE", "prior_methods"),
    ]
]
