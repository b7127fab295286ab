"""Signs that an attack was hindered, and not resisted. Each is a metric that is 0 or 1."""

lazy from layerwise.report.intervals import Estimate

FLAGS = {
    "flag_saturated": "saturated scores",
    "flag_stalled_search": "published search stalls",
    "flag_zero_gradients": "zero gradients",
    "flag_black_box_wins": "black box beats white box",
    "flag_near_chance": "near chance",
    "flag_smoke_run": "smoke run",
}

COMMON = 5
"""A sign counts once it touches this percentage of the examples."""


def flag(raised: bool, n: int) -> Estimate:
    return Estimate(float(raised), n=n)
