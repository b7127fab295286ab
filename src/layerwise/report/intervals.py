"""Estimates with 95% intervals. What is undefined is NaN, never 0."""

import math
from collections.abc import Callable, Sequence
from itertools import cycle, islice, starmap
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtri, stdtrit

Z = float(ndtri(0.975))


class Estimate(NamedTuple):
    value: float = math.nan
    low: float = math.nan
    high: float = math.nan
    n: int = 0

    def __format__(self, _spec: str) -> str:
        if math.isnan(self.value):
            return "undefined"
        return f"{self.value:.1f} ({self.low:.1f} to {self.high:.1f})"


def wilson(share: float, n: float) -> Estimate:
    """In percent."""
    if not n or math.isnan(share):
        return Estimate()
    centre = share + Z**2 / (2 * n)
    reach = Z * math.sqrt(share * (1 - share) / n + Z**2 / (4 * n**2))
    low, high = (100 * (centre + sign * reach) / (1 + Z**2 / n) for sign in (-1, 1))
    value = 100 * share
    return Estimate(value, min(max(low, 0), value), max(min(high, 100), value), round(n))


def percent(outcomes: ArrayLike) -> Estimate:
    """Of values between 0 and 1, one for each example. For fractions it errs on the wide side."""
    values = np.asarray(outcomes, float)
    return wilson(float(values.mean()), len(values)) if len(values) else Estimate()


def mean(samples: ArrayLike) -> Estimate:
    """With Student's interval."""
    values = np.asarray(samples, float)
    if len(values) < 2:
        return Estimate(float(values[0]), n=1) if len(values) else Estimate()
    centre = float(values.mean())
    reach = float(stdtrit(len(values) - 1, 0.975) * values.std(ddof=1) / math.sqrt(len(values)))
    return Estimate(centre, centre - reach, centre + reach, len(values))


def paired_points(first: ArrayLike, second: ArrayLike, tries: int = 1) -> Estimate:
    """How far `first` leads `second` on the same examples, in percentage points.

    Bonett and Price's adjustment keeps the interval honest when few or no examples differ.
    Where the best of several `tries` is reported, Bonferroni's widens it.
    """
    differences = np.asarray(first, float) - np.asarray(second, float)
    if not len(differences):
        return Estimate()
    adjusted = np.append(differences, [1, -1])
    centre, reach = (
        adjusted.mean(),
        ndtri(1 - 0.025 / tries) * adjusted.std() / math.sqrt(len(adjusted)),
    )
    bounds = np.clip([differences.mean(), centre - reach, centre + reach], -1, 1)
    value, low, high = (100 * bounds).tolist()
    return Estimate(value, min(low, value), max(high, value), len(differences))


def over_seeds(estimates: Sequence[Estimate], least: float = 0, most: float = 100) -> Estimate:
    """The seeds' mean. Its interval covers the examples' noise and the spread between seeds."""
    defined = [each for each in estimates if not math.isnan(each.value)]
    if len(defined) < 2:
        return defined[0] if defined else Estimate()
    value, low, high, n = np.mean(defined, axis=0).tolist()
    between = mean([each.value for each in defined])
    if math.isnan(low):
        return Estimate(value, n=round(n))
    return Estimate(
        value, max(min(low, between.low), least), min(max(high, between.high), most), round(n)
    )


def across_seeds[Seed](
    contrast: Callable[[Seed, Seed], Estimate],
    first: Sequence[Seed],
    second: Sequence[Seed],
    most: float = math.inf,
) -> Estimate:
    """A model with one seed, such as a checkpoint, meets each seed of the other."""
    pairs = islice(zip(cycle(first), cycle(second)), max(len(first), len(second)))
    return over_seeds(list(starmap(contrast, pairs)), -most, most)


def geometric_mean(samples: ArrayLike) -> Estimate:
    """For times and their ratios, whose intervals must stay above zero."""
    *logarithms, n = mean(np.log(samples))
    value, low, high = np.exp(logarithms).tolist()
    return Estimate(value, low, high, int(n))


def mean_of_independent(estimates: Sequence[Estimate]) -> Estimate:
    """The unweighted mean of estimates from separate samples; their reaches add in quadrature."""
    values, lows, highs, counts = np.array(estimates).T
    below, above = (float(np.linalg.norm(ends - values)) / len(values) for ends in (lows, highs))
    centre = float(values.mean())
    return Estimate(centre, centre - below, centre + above, int(counts.sum()))
