"""What the tables of attacked classifiers share: their rows, numbers and comparison."""

from collections.abc import Sequence
from itertools import groupby, zip_longest
from pathlib import Path

lazy import pandas as pd

from layerwise.experiments.target_plan import TargetPlan
from layerwise.experiments.text.plan import ClassifierRuns
from layerwise.experiments.text.tables.survival import Survival
from layerwise.report.steps import Row
from layerwise.settings.base import PROTOCOLS, Protocol
from layerwise.settings.defences import Defence
lazy from layerwise.experiments.examples import read_examples
lazy from layerwise.report.intervals import (
    Estimate,
    across_seeds,
    over_seeds,
    paired_points,
)
lazy from layerwise.report.summary import tidy


class AttackedClassifier(Row):
    attacks: dict[str, list[list[Path]]]
    """For each attack and seed, the shards."""
    evaluations: list[Path] = []
    """For each seed, clean predictions on a larger sample."""


def trained_seeds(
    plan: TargetPlan, classifier: str, method: str, defence: Defence | None = None
) -> dict[Path, ClassifierRuns]:
    """The models of a method, or of `defence` under that name. Seeds with one run count once."""
    seeds = [ClassifierRuns(plan, classifier, seed) for seed in plan.study.text.seeds]
    return {runs.trained(defence or runs.defence(method), method): runs for runs in seeds}


def attacks_on(
    models: dict[Path, ClassifierRuns], attacks: list[str]
) -> dict[str, list[list[Path]]]:
    return {
        name: [runs.attacked(model, name) for model, runs in models.items()] for name in attacks
    }


def survivals(row: AttackedClassifier) -> list[Survival]:
    """One for each seed."""
    return [
        Survival(dict(zip(row.attacks, map(read_examples, shards), strict=True)))
        for shards in zip(*row.attacks.values(), strict=True)
    ]


def numbers_of(
    seeds: list[Survival],
    further: Sequence[dict[str, Estimate]] = (),
    further_examples: Sequence[dict[str, pd.Series]] = (),
) -> pd.DataFrame:
    """Each seed's `further` metrics join or replace those of the attacked texts."""
    tables = []
    for protocol in PROTOCOLS:
        metrics, examples = [], []
        for seed, more, more_examples in zip_longest(seeds, further, further_examples):
            more = more or {}
            kept = {key: each for key, each in seed.examples(protocol).items() if key not in more}
            metrics.append(seed.metrics(protocol) | more)
            examples.append(kept | (more_examples or {}))
        tables.append(tidy(metrics, examples).assign(protocol=protocol))
    return pd.concat(tables, ignore_index=True)


def _gain(first: list[Survival], second: list[Survival], protocol: Protocol) -> Estimate:
    """In mean accuracy under attack, paired over texts."""
    ours, theirs = ([seed.on_average(protocol) for seed in each] for each in (first, second))
    return across_seeds(paired_points, ours, theirs, most=100)


def comparisons(
    measured: Sequence[tuple[AttackedClassifier, list[Survival]]], texts: str = "texts"
) -> list[str]:
    """A finding for each model and data set."""
    groups = groupby(measured, key=lambda each: (each[0].model, each[0].dataset))
    return [_comparison(list(group), texts) for _, group in groups]


def _comparison(rows: Sequence[tuple[AttackedClassifier, list[Survival]]], texts: str) -> str:
    """The first row's accuracy, and how the others differ from it, in words."""
    (baseline, baseline_seeds), *others = rows
    metrics = [seed.metrics("audited") for seed in baseline_seeds]
    clean, attacked = (
        over_seeds([each[key] for each in metrics]) for key in ("clean_acc", "aua_mean")
    )
    sentences = [
        f"{baseline.model} on {baseline.dataset}: {baseline.method} gets {clean.value:.0f}% of "
        f"{clean.n} {texts} right, and {attacked.value:.0f}% under attack."
    ]
    unchanged = []
    for row, seeds in others:
        audited, published = (_gain(seeds, baseline_seeds, protocol) for protocol in PROTOCOLS)
        if audited.low > 0:
            sentences.append(f"{row.method} really gains {audited} points.")
        elif published.low > 0:
            sentences.append(
                f"{row.method} seems to gain {published.value:.0f} points under the published "
                f"protocol, but audited the difference is {audited}."
            )
        elif audited.high < 0:
            sentences.append(f"{row.method} does worse, by {-audited.value:.0f} points.")
        else:
            unchanged.append(row.method)
    if unchanged:
        sentences.append(f"No clear difference under either protocol: {', '.join(unchanged)}.")
    return " ".join(sentences)
