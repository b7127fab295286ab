"""The roles of the layers in the schematic of adversarial training."""

import pandas as pd

from layerwise.experiments.summaries import SummariseSchematic
from layerwise.report.summary import Summary


def summarise(spec: SummariseSchematic) -> Summary:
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
        scale=spec.scale,
        findings=[],
        numbers=pd.DataFrame(rows),
    )
