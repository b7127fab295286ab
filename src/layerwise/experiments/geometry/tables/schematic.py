"""The roles of the layers in the schematic of adversarial training."""

from pydantic import (
    Field,
)
lazy import pandas as pd

from layerwise.experiments.kinds import FIGURE, Kind
from layerwise.experiments.target_plan import TargetPlan
from layerwise.settings.base import Settings
lazy from layerwise.report.summary import Summary


class Schematic(Settings):
    """Adversarial training at the input, beside training at a later layer."""

    layers: int = Field(default=6, ge=2, le=24)


class Spec(Settings):
    layers: int


def plan_figure(_plan: TargetPlan, target: Schematic) -> Spec:
    return Spec(layers=target.layers)


def summarise(spec: Spec) -> Summary:
    perturbed = {
        "Adversarial training at the input": 0,
        "SMAAT, at the layer of lowest ID": spec.layers - 1,
    }
    rows = [
        {"method": method, "layer": layer, "perturbed": layer == at, "trained": layer > at}
        for method, at in perturbed.items()
        for layer in range(spec.layers + 1)
    ]
    return Summary(
        title="Where the perturbation is made",
        caption="Each step of the inner search passes through every layer above the perturbation, "
        "forwards and backwards. The frozen layers below it run once, and their output is cached.",
        numbers=pd.DataFrame(rows),
    )


KINDS = [Kind("smaat_fig3", FIGURE, Schematic, plan_figure, "SMAAT Figure 3", scale_note="")]
