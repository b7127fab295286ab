"""Measured training times of the ensemble methods."""

import numpy as np
import pandas as pd

from layerwise.experiments.summaries import SummariseRunTimes
from layerwise.jobs.records import notes_of
from layerwise.report.intervals import geometric_mean
from layerwise.report.summary import Summary, labelled, tidy


def summarise(spec: SummariseRunTimes) -> Summary:
    tables = []
    ratios: dict[str, list[str]] = {}
    for row in spec.rows:
        seconds = pd.read_parquet(row.timings / "timings.parquet").groupby("method")[
            "epoch_seconds"
        ]
        own, baseline = (np.array(seconds.get_group(name)) for name in (row.method, row.baseline))
        metrics = {"time": geometric_mean(own)}
        if row.method != row.baseline:
            metrics["time_ratio"] = geometric_mean(own / baseline)
            phrase = f"{row.method} {metrics['time_ratio'].value:.2f} times {row.baseline}"
            ratios[row.model] = [*ratios.get(row.model, []), phrase]
        tables.append(labelled(tidy([metrics]).assign(protocol="published"), row, spec.published))
    devices = ", ".join(dict.fromkeys(notes_of(row.timings)["device"] for row in spec.rows))
    return Summary(
        title="Training time of ensembles",
        caption=f"Seconds an epoch on {devices}, clip events included, with 95% intervals over "
        "five timings. The slides state neither unit nor hardware, so compare ratios only.",
        scale=spec.scale,
        findings=[f"{model}: {', '.join(phrases)}." for model, phrases in ratios.items()],
        numbers=pd.concat(tables),
    )
