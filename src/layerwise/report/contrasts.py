"""Effects with their intervals, from a summary's numbers."""

import math

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import stdtrit
lazy from scipy.stats import linregress

from layerwise.report.intervals import Estimate, across_seeds, paired_points


def seeds_in(first: pd.Series, second: pd.Series) -> int:
    return max(len(first["seeds"]), len(second["seeds"]))


def difference(first: pd.Series, second: pd.Series) -> Estimate:
    """Paired over examples where they were kept, and over seeds."""
    paired = all(isinstance(row.get("examples"), np.ndarray | list) for row in (first, second))
    column, contrast = ("examples", paired_points) if paired else ("seeds", _unpaired)
    return across_seeds(contrast, first[column], second[column])


def _unpaired(first: ArrayLike, second: ArrayLike) -> Estimate:
    """Each side is (value, low, high, n). Their reaches add in quadrature."""
    (value, low, high, n), (other, other_low, other_high, _) = (
        np.asarray(first, float),
        np.asarray(second, float),
    )
    gap = value - other
    below, above = (
        math.hypot(value - low, other_high - other),
        math.hypot(high - value, other - other_low),
    )
    return Estimate(gap, gap - below, gap + above, int(n))


def relative_change(first: pd.Series, second: pd.Series) -> Estimate:
    """In percent of `second`."""
    logarithms = (
        [*np.log(row[["value", "low", "high"]].astype(float)), row["n"]] for row in (first, second)
    )
    *ends, n = _unpaired(*logarithms)
    value, low, high = (100 * np.expm1(ends)).tolist()
    return Estimate(value, low, high, int(n))


def trend(x: ArrayLike, y: ArrayLike, relative: bool) -> Estimate:
    """The change of the least-squares line over the range of `x`."""
    xs, ys = np.asarray(x, float), np.asarray(y, float)
    if len(xs) < 3 or np.ptp(xs) == 0:
        return Estimate()
    line = linregress(xs, ys)
    # A level line has no correlation, from which scipy derives the error.
    slope, reach = line.slope, stdtrit(len(xs) - 2, 0.975) * (line.stderr if np.ptp(ys) else 0)
    span = np.ptp(xs) * (100 / ys.mean() if relative else 1)
    return Estimate(slope * span, (slope - reach) * span, (slope + reach) * span, len(xs))
