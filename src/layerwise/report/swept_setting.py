"""The table and the plot of a swept setting."""

from collections.abc import Iterator

import pandas as pd
from matplotlib.figure import Figure

from layerwise.report.style import LINES, Look, legend, looks, panels, whiskers
from layerwise.report.tables import raised_flags, widen

COLUMNS = 3
CLEAN: Look = {"color": "0.3", "marker": "o"}


def _series(numbers: pd.DataFrame) -> Iterator[tuple[str, str, pd.DataFrame]]:
    """Each heading's numbers by protocol and attack, audited first. A clean one has one series."""
    ordered = numbers.sort_values("protocol", kind="stable").sort_values("attacked", kind="stable")
    for heading, rows in ordered.groupby("heading", sort=False):
        for names, values in rows.groupby(["protocol", "attack"], sort=False):
            if not values["attacked"].any():
                yield heading, "", values
                break
            yield heading, ", ".join(filter(None, names[::-1])), values


def swept_table(numbers: pd.DataFrame) -> pd.DataFrame:
    columns = {
        ", ".join(filter(None, [heading, name])): (rows["metric"].iloc[0], rows["protocol"].iloc[0])
        for heading, name, rows in _series(numbers)
    }
    return widen(numbers, columns)


def swept_figure(numbers: pd.DataFrame) -> Figure:
    """A panel for each metric. The unchanged methods stand apart, on the left."""
    is_numeric = pd.api.types.is_numeric_dtype(numbers["at"])
    methods = numbers.drop_duplicates("method").set_index("method")["at"]
    fixed, swept = methods[methods.isna()], methods.dropna()
    swept = swept.sort_values() if is_numeric else swept
    ticks = {name: name for name in fixed.index} | {
        name: f"{at:g}" if is_numeric else at for name, at in swept.items()
    }
    place = {name: number for number, name in enumerate(ticks)}
    flags = {name: raised_flags(numbers[numbers["method"] == name]) for name in ticks}

    series = list(_series(numbers))
    headings = list(dict.fromkeys(heading for heading, *_ in series))
    styles = looks(name for _, name, _ in series if name)
    across = len(headings) if len(headings) <= COLUMNS else 2 if len(headings) == 4 else COLUMNS
    figure, grid = panels(-(-len(headings) // across), across, width=max(3.4, 0.4 * len(ticks)))
    panel = dict(zip(headings, grid.flat, strict=False))
    entries: dict[str, Look] = {}
    for heading, name, rows in series:
        look = styles.get(name, CLEAN)
        line = {"linestyle": LINES[rows["protocol"].iloc[0]] if name else "-"}
        # Side by side, so that equal values hide no interval.
        shift = 0.3 * ((list(styles).index(name) + 0.5) / len(styles) - 0.5) if name else 0
        rows = rows.assign(x=rows["method"].map(place) + shift).sort_values("x")
        whiskers(panel[heading], rows["x"], rows, look)
        if is_numeric:
            joined = rows.dropna(subset="at")
            panel[heading].plot(joined["x"], joined["value"], color=look["color"], **line)
        entries |= {name: look | line} if name else {}

    labels = [tick + "*" * bool(flags[name]) for name, tick in ticks.items()]
    slanted: Look = {"rotation": 30, "ha": "right"} if sum(map(len, labels)) > 28 else {}
    for heading, axes in panel.items():
        axes.set(xlabel=numbers["setting"].iloc[0], ylabel=f"{heading} (%)")
        axes.set_xticks(range(len(labels)), labels, **slanted)
        axes.set_xlim(-0.5, len(labels) - 0.5)
        axes.grid(axis="x", visible=False)
        if numbers["value"][numbers["heading"] == heading].isna().all():
            axes.set_yticks([])
            axes.text(0.5, 0.5, "undefined", ha="center", transform=axes.transAxes)
        if len(fixed):
            axes.axvline(len(fixed) - 0.5, color="0.6", linewidth=0.8)
    for axes in grid.flat[len(headings) :]:
        axes.set_axis_off()
    if raised := dict.fromkeys(flag for each in flags.values() for flag in each):
        entries[f"* flagged: {', '.join(raised)}"] = {"linestyle": ""}
    legend(figure, entries, columns=3)
    return figure
