"""Safety filters: accuracy on both classes, and the flagged texts that stay flagged."""

from itertools import groupby

import pandas as pd

from layerwise.data.prepare.labels import is_near_chance
from layerwise.experiments.examples import read_examples
from layerwise.experiments.summaries import AttackedFilter, SummariseFilters
from layerwise.experiments.text.tables.masking import flag
from layerwise.experiments.text.tables.robustness import comparison, survivals
from layerwise.experiments.text.tables.survival import Survival
from layerwise.report.intervals import percent
from layerwise.report.summary import Summary, labelled, tidy, training_minutes
from layerwise.settings.base import PROTOCOLS

CAPTION = (
    "Percentages with 95% intervals. Clean accuracy covers both classes. Accuracy under attack is "
    "the share of flagged texts that are still flagged with a suffix from GCG. The published "
    "search selects on the safe class's probability. To count as audited, a text must also "
    "survive a search on the logit margin and the suffixes that fooled the standard filter."
)


def _numbers(row: AttackedFilter, seeds: list[Survival]) -> pd.DataFrame:
    tables = []
    for protocol in PROTOCOLS:
        metrics = []
        for seed, evaluation, trained in zip(seeds, row.evaluations, row.trained, strict=True):
            test = read_examples([evaluation]).query("split == 'test'")
            attacked = seed.metrics(protocol)
            both_classes = {
                "clean_acc": percent(test["clean_correct"]),
                "flagged_recall": attacked["clean_acc"],
                "flag_near_chance": flag(is_near_chance(test), len(test)),
                "train_min": training_minutes(trained),
            }
            metrics.append(attacked | both_classes)
        tables.append(
            tidy(metrics, [{"aua_mean": seed.on_average(protocol)} for seed in seeds]).assign(
                protocol=protocol
            )
        )
    return pd.concat(tables)


def summarise(spec: SummariseFilters) -> Summary:
    measured = [(row, survivals(row)) for row in spec.rows]
    groups = groupby(measured, key=lambda each: (each[0].model, each[0].dataset))
    return Summary(
        title="Safety filters under a suffix attack",
        caption=CAPTION,
        scale=spec.scale,
        findings=[comparison(list(group), "flagged texts") for _, group in groups],
        numbers=pd.concat(
            labelled(_numbers(row, seeds), row, spec.published) for row, seeds in measured
        ),
    )
