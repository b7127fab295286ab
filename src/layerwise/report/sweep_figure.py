"""Scatter plots of robustness against generalisation."""

from typing import Any

import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from layerwise.report.style import Look, legend, panels
from layerwise.settings.base import PROTOCOLS

UNDEFENDED: Look = {"color": "#d55e00", "marker": "*", "markersize": 13}


def depth_colours(figure: Figure, axes: Any, layers: pd.Series) -> ScalarMappable:
    """Light to dark with depth, and the bar that says so."""
    scale = Normalize(layers.min() - 0.5, layers.max() + 0.5)
    colours = ScalarMappable(scale, sns.color_palette("crest", as_cmap=True))
    figure.colorbar(
        colours, ax=axes, label="Layer", ticks=MaxNLocator(integer=True, min_n_ticks=1), aspect=30
    )
    return colours


def points(numbers: pd.DataFrame) -> list[tuple[Any, Any, bool]]:
    """Each run's robustness, its generalisation, and whether it is a smoke run."""
    robust, clean, smoke = (
        numbers[numbers["metric"] == name].itertuples()
        for name in ("robustness", "generalisation", "flag_smoke_run")
    )
    return [(x, y, flag.value == 1) for x, y, flag in zip(robust, clean, smoke, strict=True)]


def mark(axes: Axes, x: Any, y: Any, hollow: bool, look: Look) -> None:
    bars = {"colors": "0.75", "linewidth": 0.7, "zorder": 1}
    axes.hlines(y.value, x.low, x.high, **bars)  # type: ignore[arg-type]
    axes.vlines(x.value, y.low, y.high, **bars)  # type: ignore[arg-type]
    axes.plot(x.value, y.value, fillstyle="none" if hollow else "full", **{"markersize": 7, **look})


def layer_sweep_figure(numbers: pd.DataFrame) -> Figure:
    """A column for each model, and a row for each protocol."""
    models = numbers.groupby(["model", "dataset", "attack"], sort=False)
    figure, grid = panels(
        len(PROTOCOLS), len(models), width=4.2, height=2.9, sharex="col", sharey="col"
    )
    for ((model, dataset, attack), runs), column in zip(models, grid.T, strict=True):
        colours = depth_colours(figure, column, runs["layer"])
        for protocol, axes in zip(PROTOCOLS, column, strict=True):
            for x, y, hollow in points(runs[runs["protocol"] == protocol]):
                trained = {"color": colours.to_rgba(x.layer), "marker": "o"}
                mark(axes, x, y, hollow, UNDEFENDED if pd.isna(x.layer) else trained)
            clean = (
                "MT-Bench score" if runs["family"].iloc[0] == "decoders" else "Clean accuracy (%)"
            )
            axes.set(title=f"{model} on {dataset}\n{protocol}", ylabel=clean)
        column[-1].set_xlabel(f"Robustness under {attack} (%)")
    dot: Look = {"color": "0.3", "marker": "o", "markersize": 7}
    entries = {"Undefended": UNDEFENDED, "Trained at a layer": dot}
    if any(hollow for *_, hollow in points(numbers)):
        entries["Smoke run"] = dot | {"fillstyle": "none"}
    legend(figure, {name: look | {"linestyle": ""} for name, look in entries.items()})
    return figure
