"""Measured training and inference times of the text defences."""

import pandas as pd

from layerwise.experiments.summaries import SummariseRunTimes
from layerwise.jobs.records import notes_of
from layerwise.report.intervals import geometric_mean
from layerwise.report.summary import Summary, labelled, tidy

TRAINING, INFERENCE = "train_min_per_epoch", "inference_ms_per_sample"


def summarise(spec: SummariseRunTimes) -> Summary:
    tables, phrases = [], []
    for row in spec.rows:
        timings = pd.read_parquet(row.timings / "timings.parquet").groupby("method")
        own, baseline = timings.get_group(row.method), timings.get_group(row.baseline)
        ratio = geometric_mean(own[TRAINING].to_numpy() / baseline[TRAINING].to_numpy())
        metrics = {name: geometric_mean(own[name]) for name in (TRAINING, INFERENCE)}
        if row.method != row.baseline:
            metrics["train_time_ratio"] = ratio
            phrases.append(f"{row.method} {ratio.value:.2g}")
        tables.append(labelled(tidy([metrics]).assign(protocol="published"), row, spec.published))
    first = spec.rows[0]
    return Summary(
        title="Training and inference time of text defences",
        caption=f"Measured on {notes_of(first.timings)['device']} on part of the training set, and "
        "scaled to all of it, with 95% intervals over repeats. An epoch's time includes its share "
        "of any caching. The paper timed a V100, so compare ratios only.",
        scale=spec.scale,
        findings=[f"An epoch's time, as a multiple of {first.baseline}'s: {', '.join(phrases)}."],
        numbers=pd.concat(tables),
    )
