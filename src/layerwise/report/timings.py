"""Measured times, and their ratios to a baseline's."""

from pathlib import Path

lazy import pandas as pd

from layerwise.report.steps import Row
lazy from layerwise.report.intervals import geometric_mean
lazy from layerwise.report.summary import labelled, tidy


class TimedMethod(Row):
    timings: Path
    baseline: str


def timed_numbers(rows: list[TimedMethod], columns: dict[str, str], ratio: str) -> pd.DataFrame:
    """`columns` maps metrics to columns of the timings. The metric `ratio` compares the first."""
    tables, compared = [], next(iter(columns.values()))
    for row in rows:
        timings = pd.read_parquet(row.timings / "timings.parquet").groupby("method")
        own, baseline = timings.get_group(row.method), timings.get_group(row.baseline)
        metrics = {metric: geometric_mean(own[column]) for metric, column in columns.items()}
        if row.method != row.baseline:
            metrics[ratio] = geometric_mean(
                own[compared].to_numpy() / baseline[compared].to_numpy()
            )
        numbers = tidy([metrics]).assign(protocol="published", baseline=row.baseline)
        tables.append(labelled(numbers, row))
    return pd.concat(tables)
