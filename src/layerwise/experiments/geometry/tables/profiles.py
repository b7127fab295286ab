"""Intrinsic dimension and projection error by layer."""

from pydantic import (
    Field,
)
lazy import pandas as pd

from layerwise.experiments.decoders.plan import DecoderRuns
from layerwise.experiments.decoders.tables.undecided import undecided
from layerwise.experiments.geometry.plan import Profile, image_profile
from layerwise.experiments.kinds import FIGURE, Kind
from layerwise.experiments.target_plan import TargetPlan
from layerwise.experiments.text.plan import ClassifierRuns
from layerwise.jobs.records import notes_of
from layerwise.settings.base import Settings
lazy from layerwise.experiments.examples import read_examples
lazy from layerwise.report.intervals import (
    Estimate,
    mean,
    percent,
)
lazy from layerwise.report.summary import Summary, labelled

CAPTION = (
    "From the left: the TwoNN intrinsic dimension (ID) of the training examples over the layer's "
    "width, with a ring at the layer that eq. 7 chooses; the ID itself; the mean distance from the "
    "layer's eigenbasis; and the share of examples further from it than almost all held-out clean "
    "ones. Bands are 95% intervals. A layer at which all examples coincide, such as the first "
    "token's embedding, has no value."
)


class LayerProfiles(Settings):
    """Intrinsic dimension and projection error by layer."""

    classifiers: list[str] = []
    attack: str = "textfooler"
    """The word attack whose examples are projected."""
    image_models: list[str] = []
    """Keys of `ensembles.transformers` or `ensembles.setups`."""
    decoders: list[str] = []
    decoder_attack: str = "gcg"
    image_attack: str = "Linf 8/255"
    image_points: int = Field(default=5000, ge=20)
    """Training images in each estimate; a convolution's output is far wider than a text vector."""


class Spec(Settings):
    rows: list[Profile]


def plan_figure(plan: TargetPlan, target: LayerProfiles) -> Spec:
    rows = []
    for name in target.classifiers:
        runs = ClassifierRuns(plan, name, plan.study.text.seeds[0])
        rows.append(
            Profile(
                **vars(plan.fidelity.classifier_row(name, "Standard")),
                attack=target.attack,
                geometry=runs.geometry(),
                projection=runs.projection(target.attack),
            )
        )
    rows += [
        image_profile(plan, name, target.image_attack, target.image_points)
        for name in target.image_models
    ]
    for name in target.decoders:
        with plan.unless_blocked(f"the panel of {name}"):
            rows.append(DecoderRuns(plan, name).profile(target.decoder_attack))
    plan.require_any(rows, "model")
    return Spec(rows=rows)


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
    return labelled(numbers.assign(family=row.family, attack=row.attack, chosen=chosen), row)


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


def summarise(spec: Spec) -> Summary:
    tables = [numbers_of(row) for row in spec.rows]
    return Summary(
        title="Intrinsic dimension and projection error by layer",
        caption=CAPTION,
        findings=[_finding(*each) for each in zip(spec.rows, tables, strict=True)],
        numbers=pd.concat(tables),
    )


KINDS = [Kind("smaat_fig4", FIGURE, LayerProfiles, plan_figure, "SMAAT Figure 4")]
