"""Intrinsic dimension and projection error by layer."""

import pandas as pd

from layerwise.experiments.decoders.tables.undecided import undecided
from layerwise.experiments.examples import read_examples
from layerwise.experiments.summaries import Profile, SummariseProfiles
from layerwise.jobs.records import notes_of
from layerwise.report.intervals import Estimate, mean, percent
from layerwise.report.summary import Summary, labelled

CAPTION = (
    "From the left: the TwoNN intrinsic dimension (ID) of the training examples over the layer's "
    "width, with a ring at the layer that eq. 7 chooses; the ID itself; the mean distance from the "
    "layer's eigenbasis; and the share of examples further from it than almost all held-out clean "
    "ones. Bands are 95% intervals. A layer at which all examples coincide, such as the first "
    "token's embedding, has no value."
)


def numbers_of(row: Profile) -> pd.DataFrame:
    rows = []

    def add(layer: int, metric: str, protocol: str, estimate: Estimate) -> None:
        rows.append({"layer": layer, "metric": metric, "protocol": protocol, **estimate._asdict()})

    for layer in pd.read_parquet(row.geometry / "layers.parquet").itertuples():
        for metric in ("id", "normalised_id"):
            add(
                layer.layer,
                metric,
                "clean",
                Estimate(getattr(layer, metric), n=layer.points - layer.dropped),
            )
    for (layer, kind), examples in read_examples([row.projection]).groupby(["layer", "kind"]):
        add(layer, "projection_error", kind, mean(examples["error"]))
        add(layer, "off_manifold_share", kind, percent(examples["off_manifold"]))
    numbers = pd.DataFrame(rows)
    chosen = numbers["layer"] == notes_of(row.geometry)["chosen_layer"]
    return labelled(numbers.assign(family=row.family, attack=row.attack, chosen=chosen), row, [])


def _finding(row: Profile, numbers: pd.DataFrame) -> str:
    ids = numbers[numbers["metric"] == "id"].dropna(subset="value")
    first, last, chosen = ids.iloc[0], ids.iloc[-1], ids[ids["chosen"]].iloc[0]
    finding = (
        f"{row.model} on {row.dataset}: the ID goes from {first['value']:.1f} at layer "
        f"{first['layer']} to {last['value']:.1f} at layer {last['layer']}, and for its width "
        f"it is lowest at layer {chosen['layer']}."
    )
    off = numbers[(numbers["metric"] == "off_manifold_share") & numbers["chosen"]]
    shares = off.set_index("protocol")["value"]
    if "audited" in shares:
        finding += (
            f" There, {shares['audited']:.0f}% of adversarial examples lie off the manifold, "
            f"against {shares['clean']:.0f}% of clean ones."
        )
    examples = read_examples([row.projection])
    if count := examples["row_id"][undecided(examples)].nunique():
        finding += f" Left out of the adversarial examples as undecided: {count}."
    return finding


def summarise(spec: SummariseProfiles) -> Summary:
    tables = [numbers_of(row) for row in spec.rows]
    return Summary(
        title="Intrinsic dimension and projection error by layer",
        caption=CAPTION,
        scale=spec.scale,
        findings=[_finding(*each) for each in zip(spec.rows, tables, strict=True)],
        numbers=pd.concat(tables),
    )
