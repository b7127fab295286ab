"""A verdict on each claim, under each protocol."""

import math
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import pandas as pd

from layerwise.report.contrasts import difference, relative_change, seeds_in, trend
from layerwise.report.intervals import Estimate
from layerwise.settings.base import Protocol
from layerwise.settings.claims import Claim

HOLDS, FAILS, INCONCLUSIVE, NOT_RUN = "holds", "does not hold", "inconclusive", "not run"
NOT_REPRODUCED = "not reproduced under our reading"
FEWEST_SEEDS = 3
WITHOUT_ATTACK = ("time", "train_min_per_epoch", "mean_acc", "id", "normalised_id")
"""Times, fixed test sets and clean geometry are the same under both protocols."""
UNSOUND = ["flag_smoke_run", "flag_near_chance"]


class Case(NamedTuple):
    model: str
    dataset: str
    against: str
    effect: Estimate
    seeds: int


def _oriented(claim: Claim, effect: Estimate) -> Estimate:
    """So that more supports the claim."""
    return (
        Estimate(-effect.value, -effect.high, -effect.low, effect.n)
        if claim.direction == "lower"
        else effect
    )


def judge(claim: Claim, effect: Estimate) -> str:
    value, low, high, _ = _oriented(claim, effect)
    if claim.direction == "not lower":
        return HOLDS if low > -claim.smallest else FAILS if high < -claim.smallest else INCONCLUSIVE
    if high < claim.smallest:
        return FAILS
    return HOLDS if low > 0 and value >= claim.smallest else INCONCLUSIVE


def _relevant(claim: Claim, numbers: pd.DataFrame, protocol: Protocol) -> pd.DataFrame:
    """The metric's rows at the last epoch, each marked `unsound` if its run is flagged so."""
    for column, value in claim.where.items():
        numbers = numbers[numbers[column] == value]
    if "epoch" in numbers:
        numbers = numbers[numbers["epoch"] == numbers["epoch"].max()]
    run = [column for column in ("model", "dataset", "method", "layer") if column in numbers]
    flagged = numbers["metric"].isin(UNSOUND) & (numbers["value"] == 1)
    numbers = numbers.assign(
        unsound=flagged.groupby([numbers[each] for each in run], dropna=False).transform("any")
    )
    rows = numbers[numbers["metric"] == claim.metric]
    if claim.metric not in WITHOUT_ATTACK:
        rows = rows[rows["protocol"] == protocol]
    if claim.along and claim.along not in rows:
        along = numbers[numbers["metric"] == claim.along][[*run, "value"]].drop_duplicates(run)
        rows = rows.merge(along.rename(columns={"value": claim.along}), on=run)
    return rows.drop_duplicates(run).dropna(subset="value")


def _seeds_along(points: pd.DataFrame) -> int:
    """Points take the seeds in turn, or each is a mean over all of them."""
    if "seed" in points:
        return int(points["seed"].nunique())
    return min(map(len, points.get("seeds", [])), default=1)


def _cases(claim: Claim, rows: pd.DataFrame) -> Iterator[Case]:
    for (model, dataset), cell in rows.groupby(["model", "dataset"], sort=False):
        if claim.along:
            points = cell.dropna(subset=claim.along)
            yield Case(
                model,
                dataset,
                "",
                trend(points[claim.along], points["value"], claim.relative),
                _seeds_along(points),
            )
            continue
        by_method = cell.set_index("method")
        for other in claim.against:
            if {claim.method, other} <= set(by_method.index):
                pair = by_method.loc[claim.method], by_method.loc[other]
                yield Case(
                    model,
                    dataset,
                    other,
                    (relative_change if claim.relative else difference)(*pair),
                    seeds_in(*pair),
                )


def assess(
    claim: Claim, numbers: pd.DataFrame | None, protocol: Protocol
) -> tuple[str, str, Case | None]:
    """The verdict, its reason, and the weakest case."""
    rows = None if numbers is None else _relevant(claim, numbers, protocol)
    if rows is None or not (every := list(_cases(claim, rows))):
        return NOT_RUN, "", None
    cases = [
        case for case in _cases(claim, rows[~rows["unsound"]]) if not math.isnan(case.effect.value)
    ]
    if not cases:
        return INCONCLUSIVE, "smoke runs only" if rows["unsound"].any() else "too few points", None
    sound = [case for case in cases if not claim.about_training or case.seeds >= FEWEST_SEEDS]
    verdicts = Counter(judge(claim, case.effect) for case in sound)
    failing = [case for case in sound if judge(claim, case.effect) == FAILS]
    weakest = min(failing or cases, key=lambda case: _oriented(claim, case.effect).value)
    if failing:
        tally = f"fails in {len(failing)} of {len(cases)} cases"
        return (
            (NOT_REPRODUCED, f"{tally}; {claim.reading}", weakest)
            if claim.reading
            else (FAILS, tally, weakest)
        )
    if len(sound) < len(cases):
        return INCONCLUSIVE, f"{min(case.seeds for case in cases)} of {FEWEST_SEEDS} seeds", weakest
    if verdicts[INCONCLUSIVE]:
        return INCONCLUSIVE, f"holds in {verdicts[HOLDS]} of {len(cases)} cases", weakest
    if len(cases) < len(every) or set(claim.against) - {case.against for case in cases}:
        return (
            INCONCLUSIVE,
            "holds where measured, but some cases are missing or smoke runs",
            weakest,
        )
    return HOLDS, "", weakest
