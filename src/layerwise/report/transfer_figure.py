"""The figure of transfer rate, robust accuracy and accuracy within ensembles."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from layerwise.report.style import Look, curve, legend, looks, panels, whiskers
from layerwise.report.tables import raised_flags

METRICS = {
    "transfer_rate": "Transfer rate (%)",
    "member_robust_acc": "Member robust accuracy (%)",
    "member_acc": "Member clean accuracy (%)",
}


def transfer_figure(numbers: pd.DataFrame) -> Figure:
    """A row for each attack that ran on several epochs, then all attacks on the last epoch."""
    epochs = numbers.groupby("attack", sort=False)["epoch"].nunique()
    followed = list(epochs.index[epochs > 1])
    final = numbers[numbers["epoch"] == numbers["epoch"].max()]
    figure, grid = panels(len(followed) + 1, len(METRICS))
    styles = looks(numbers["method"])
    for attack, row in zip(followed, grid, strict=False):
        shown = numbers[numbers["attack"] == attack]
        for (metric, label), axes in zip(METRICS.items(), row, strict=True):
            for method, values in shown[shown["metric"] == metric].groupby("method"):
                curve(axes, values, "epoch", styles[method])
            axes.set(xlabel="Epoch", ylabel=label, title=f"{shown['protocol'].iloc[0]}: {attack}")
    for (metric, label), axes in zip(METRICS.items(), grid[-1], strict=True):
        values = final[final["metric"] == metric]
        if metric == "member_acc":
            values = values.drop_duplicates("method").assign(attack="no attack")
        side_by_side(axes, values, "attack", styles)
        axes.set(ylabel=label, title="last epoch")
    legend(figure, flagged(final, styles), columns=3)
    return figure


def side_by_side(axes: Axes, numbers: pd.DataFrame, category: str, styles: dict[str, Look]) -> None:
    names = {name: place for place, name in enumerate(numbers[category].unique())}
    offsets = np.linspace(-0.35, 0.35, len(styles) + 2)[1:-1]
    for (method, look), offset in zip(styles.items(), offsets, strict=True):
        values = numbers[numbers["method"] == method]
        whiskers(axes, values[category].map(names) + offset, values, look)
    slanted: Look = {"rotation": 30, "ha": "right"} if len(names) > 2 else {}
    axes.set_xticks(range(len(names)), list(names), **slanted)
    axes.set_xlim(-0.5, len(names) - 0.5)
    axes.grid(axis="x", visible=False)


def flagged(numbers: pd.DataFrame, styles: dict[str, Look]) -> dict[str, Look]:
    """Legend entries that name each method's flags."""

    def label(method: str) -> str:
        flags = raised_flags(numbers[numbers["method"] == method])
        return f"{method} ({', '.join(flags)})" if flags else method

    return {label(method): look for method, look in styles.items()}


def sweep_figure(numbers: pd.DataFrame, setting: str, label: str) -> Figure:
    """The last epoch against a setting, a row for each attack. Methods without it are lines."""
    final = numbers[numbers["epoch"] == numbers["epoch"].max()]
    attacks = final.groupby("attack", sort=False)
    figure, grid = panels(len(attacks), len(METRICS))
    references = final["method"][final[setting].isna()]
    swept = f"by {label}"
    styles = looks([*references, swept])
    for (attack, shown), row in zip(attacks, grid, strict=True):
        for (metric, name), axes in zip(METRICS.items(), row, strict=True):
            values = shown[shown["metric"] == metric]
            curve(axes, values.dropna(subset=setting), setting, styles[swept])
            for each in values[values[setting].isna()].dropna(subset="value").itertuples():
                axes.axhline(each.value, color=styles[each.method]["color"], linestyle="--")
                axes.axhspan(each.low, each.high, color=styles[each.method]["color"], alpha=0.08)
            axes.set(xlabel=label, ylabel=name, title=f"{shown['protocol'].iloc[0]}: {attack}")
            axes.set_xticks(sorted(final[setting].dropna().unique()))
    entries = {name: {"color": look["color"], "linestyle": "--"} for name, look in styles.items()}
    named = final.assign(method=final["method"].where(final[setting].isna(), swept))
    legend(figure, flagged(named, entries | {swept: styles[swept]}), columns=3)
    return figure
