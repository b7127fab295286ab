"""Robustness, clean accuracy and run time side by side, taken from the tables' summaries."""

import pandas as pd

from layerwise.experiments.summaries import SummariseTradeoffs, Tradeoff
from layerwise.report.summary import Summary

CAPTION = (
    "Up and to the right is better. A marker's area grows with the method's training time; a "
    "method that was not timed has the smallest. Bars are 95% intervals."
)


def _panel(panel: Tradeoff) -> pd.DataFrame:
    numbers = Summary.load(panel.summary).numbers
    numbers = numbers[(numbers["model"] == panel.model) & (numbers["dataset"] == panel.dataset)]
    times = Summary.load(panel.times).numbers if panel.times else numbers
    time_of = (
        times[times["metric"] == panel.time].drop_duplicates("method").set_index("method")["value"]
    )
    roles = {panel.robustness: "robustness", panel.generalisation: "generalisation"}
    shown = numbers[numbers["metric"].isin(roles)]
    return shown.assign(
        role=shown["metric"].map(roles), time=shown["method"].map(time_of), panel=panel.title
    )


def summarise(spec: SummariseTradeoffs) -> Summary:
    return Summary(
        title="Robustness, clean performance and training time",
        caption=CAPTION,
        scale=spec.scale,
        findings=[],
        numbers=pd.concat(map(_panel, spec.panels)),
    )
