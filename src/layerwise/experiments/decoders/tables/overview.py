"""A decoder's geometry beside the effect of training at each layer."""

import pandas as pd

from layerwise.experiments.summaries import SummariseOverview
from layerwise.report.summary import Summary

CAPTION = (
    "Markers are means over the runs at a layer, bars span their 95% intervals, and dashed lines "
    "are linear trends. The shaded area is the undefended model's intrinsic dimension (ID), and "
    "the off-manifold share is that of the prompts which fooled it."
)


def summarise(spec: SummariseOverview) -> Summary:
    sweep, profile = (Summary.load(each).numbers for each in (spec.sweep, spec.profile))
    trained = sweep[sweep["metric"].isin(["robustness", "generalisation"])].dropna(subset="layer")
    shown = profile[
        (profile["metric"] == "id")
        | ((profile["metric"] == "off_manifold_share") & (profile["protocol"] == "audited"))
    ]
    by_layer = pd.concat([trained, shown]).groupby(
        ["model", "metric", "protocol", "layer"], as_index=False
    )
    numbers = by_layer.agg(
        value=("value", "mean"), low=("low", "min"), high=("high", "max"), runs=("value", "size")
    )
    return Summary(
        title=f"The attacked layer and its geometry: {numbers['model'].iloc[0]}",
        caption=CAPTION,
        scale=spec.scale,
        findings=[],
        numbers=numbers.astype({"layer": int}),
    )
