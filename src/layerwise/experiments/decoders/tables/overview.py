"""A decoder's geometry beside the effect of training at each layer."""

from pathlib import Path

lazy import pandas as pd

from layerwise.experiments.decoders.plan import DecoderRuns
from layerwise.experiments.geometry.tables import profiles
from layerwise.experiments.geometry.tables.layer_sweeps import DecoderSweep, plan_decoders
from layerwise.experiments.kinds import FIGURE, Kind
from layerwise.experiments.target_plan import TargetPlan
from layerwise.settings.base import Settings
lazy from layerwise.report.summary import Summary

CAPTION = (
    "Markers are means over the runs at a layer, bars span their 95% intervals, and dashed lines "
    "are linear trends. The shaded area is the undefended model's intrinsic dimension (ID), and "
    "the off-manifold share is that of the prompts which fooled it."
)


class Spec(Settings):
    sweep: Path
    profile: Path


def plan_figure(plan: TargetPlan, target: DecoderSweep) -> Spec:
    attack = target.attacks[0]
    sweep = plan_decoders(plan, target.model_copy(update={"attacks": [attack]}))
    profile = profiles.Spec(rows=[DecoderRuns(plan, target.model).profile(attack)])
    return Spec(sweep=plan.summarised(sweep), profile=plan.summarised(profile))


def summarise(spec: Spec) -> Summary:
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
        numbers=numbers.astype({"layer": int}),
    )


KINDS = [Kind("smaat_fig1", FIGURE, DecoderSweep, plan_figure, "SMAAT Figure 1")]
