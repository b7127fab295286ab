"""One colour-blind-safe style, and the marks that several figures share."""

from collections.abc import Iterable
from itertools import cycle
from typing import Any

import matplotlib.pyplot as plt
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

Look = dict[str, Any]

LINES = {"audited": "-", "published": "--", "clean": ":"}


def panels(
    rows: int, columns: int, width: float = 3.4, height: float = 2.6, **options: Any
) -> tuple[Figure, Any]:
    sns.set_theme(
        context="paper",
        style="whitegrid",
        palette="colorblind",
        font_scale=1.1,
        # Dollar signs in users' names stay text; fonts in PDFs stay editable.
        rc={"text.parse_math": False, "pdf.fonttype": 42},
    )
    size = (max(width * columns, 7), height * rows + 1.3)
    return plt.subplots(rows, columns, figsize=size, squeeze=False, layout="constrained", **options)


def looks(names: Iterable[str]) -> dict[str, Look]:
    """A colour and a marker for each name, so that neither has to carry it alone."""
    styles = zip(cycle(sns.color_palette("colorblind")), cycle("osD^vP*Xph<"))
    return {
        name: dict(zip(("color", "marker"), next(styles), strict=True))
        for name in dict.fromkeys(names)
    }


def curve(axes: Axes, numbers: pd.DataFrame, x: str, look: Look, **line: Any) -> None:
    """Values joined along `x`, in a band for their interval."""
    numbers = numbers.sort_values(x)
    axes.plot(numbers[x], numbers["value"], **{"markersize": 4, **look, **line})
    if len(numbers) == 1:
        whiskers(axes, numbers[x], numbers, look)
    axes.fill_between(
        numbers[x], numbers["low"], numbers["high"], color=look["color"], alpha=0.12, lw=0
    )
    if pd.api.types.is_integer_dtype(numbers[x]):
        axes.xaxis.set_major_locator(MaxNLocator(8, integer=True, min_n_ticks=1))


def whiskers(axes: Axes, x: Any, numbers: pd.DataFrame, look: Look) -> None:
    """Separate values with their intervals."""
    reach = [numbers["value"] - numbers["low"], numbers["high"] - numbers["value"]]
    axes.errorbar(x, numbers["value"], yerr=reach, linestyle="", markersize=5, **look)


def legend(figure: Figure, entries: dict[str, Look], columns: int = 4) -> None:
    handles = [Line2D([], [], **look) for look in entries.values()]
    figure.legend(handles, list(entries), loc="outside lower center", ncols=columns, frameon=False)
