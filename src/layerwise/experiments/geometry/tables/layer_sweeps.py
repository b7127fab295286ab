"""Robustness against generalisation, by the layer that was trained adversarially."""

import math
from collections.abc import Iterator
from itertools import cycle, product
from pathlib import Path
from typing import Any

from pydantic import (
    Field,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
)
lazy import pandas as pd

from layerwise.errors import required
from layerwise.experiments.decoders.plan import DecoderRuns
from layerwise.experiments.decoders.tables.undecided import undecided
from layerwise.experiments.ensembles.plan import EnsembleRuns
from layerwise.experiments.ensembles.tables.ensembles import clean_accuracy, survives
from layerwise.experiments.kinds import FIGURE, Kind, Names
from layerwise.experiments.target_plan import TargetPlan
from layerwise.experiments.text.plan import STANDARD, ClassifierRuns
from layerwise.experiments.text.tables.survival import Survival
from layerwise.report.masking import flag
from layerwise.report.steps import Row
from layerwise.settings.base import PROTOCOLS, Settings
from layerwise.settings.decoders import LocalDecoder
from layerwise.settings.defences import Defence
from layerwise.settings.ensembles import EnsembleMethod
from layerwise.settings.objectives import Adversarial
lazy from layerwise.experiments.examples import read_examples
lazy from layerwise.report.intervals import (
    Estimate,
    mean,
    paired_points,
    percent,
)
lazy from layerwise.report.summary import Summary, labelled, tidy

CAPTION = (
    "One marker for each run; darker is a deeper layer, and the star is the undefended model. Bars "
    "are 95% intervals. A hollow marker is a run below its accuracy floor or near chance. For "
    "images, the published protocol is AutoAttack, as in RobustBench, and the audit adds PGD. For "
    "decoders, the audit adds the plain request and the undefended model's suffixes; MT-Bench "
    "scores are the study's own grader's, and compare with no other. A request that is "
    "left undecided does not count as robust."
)
WITHOUT_VERDICT = {
    "undecided": "attempts are undecided, and none of them counts as robust",
    "ungraded": "MT-Bench turns got no usable grade, and are left out of the scores",
}


class DecoderSweep(Settings):
    """Latent adversarial training of a decoder at each of several layers."""

    model: str
    layers: list[NonNegativeInt] = Field(min_length=1)
    radii: list[PositiveFloat] = Field(min_length=1)
    attacks: Names


class ImageSweep(Settings):
    """Adversarial training of one network at each of several layers."""

    setup: str
    layers: list[NonNegativeInt] = Field(min_length=1)
    """0 is the image, and VGG-13's ReLUs are 1 to 10."""
    radii: list[PositiveFloat] = Field(min_length=1)
    learning_rates: list[PositiveFloat] = Field(min_length=1)
    steps: PositiveInt = 10
    attack: str


class EncoderSweep(Settings):
    """SMAAT at each of several layers."""

    classifier: str
    method: str = "SMAAT"
    layers: list[NonNegativeInt] = Field(min_length=1)
    radii: list[PositiveFloat] = Field(min_length=1)
    variants: dict[str, dict[str, Any]] = Field(min_length=1)
    """Named changes to the method, such as its optimiser."""
    attack: str


class LayerSweeps(Settings):
    """Robustness against generalisation, by the layer that was trained adversarially."""

    decoders: DecoderSweep | None = None
    encoders: EncoderSweep | None = None
    images: ImageSweep | None = None


class SweptRun(Row):
    """`method` holds the settings besides the layer."""

    layer: int | None
    """`None` is the undefended model."""
    attack: str
    accuracy_floor: float = 0
    runs: list[Path]
    grades: Path | None = None
    seed: int = 0


class Spec(Settings):
    decoders: list[SweptRun] = []
    encoders: list[SweptRun] = []
    images: list[SweptRun] = []


def plan_figure(plan: TargetPlan, target: LayerSweeps) -> Spec:
    images = list(_image_sweep(plan, target.images)) if target.images else []
    encoders = list(_encoder_sweep(plan, target.encoders)) if target.encoders else []
    decoders = _decoder_sweep(plan, target.decoders) if target.decoders else []
    plan.require_any([*decoders, *encoders, *images], "sweep")
    return Spec(decoders=decoders, encoders=encoders, images=images)


def plan_decoders(plan: TargetPlan, target: DecoderSweep) -> Spec:
    return plan_figure(plan, LayerSweeps(decoders=target))


def _image_sweep(plan: TargetPlan, sweep: ImageSweep) -> Iterator[SweptRun]:
    runs = EnsembleRuns(plan, sweep.setup)
    methods: dict[tuple[int | None, str], EnsembleMethod] = {(None, "Standard"): EnsembleMethod()}
    for layer, radius, rate in product(sweep.layers, sweep.radii, sweep.learning_rates):
        objective = Adversarial(use="adversarial", layer=layer, radius=radius, steps=sweep.steps)
        method = EnsembleMethod(objective=objective, recipe={"learning_rate": rate})
        methods[layer, f"radius {radius:g}, learning rate {rate:g}"] = method
    # Runs take the seeds in turn, so that a trend's scatter includes the seeds' noise.
    for ((trained_at, name), method), seed in zip(methods.items(), cycle(runs.study.seeds)):
        model = runs.trained(
            method, seed, f"layer {trained_at}, {name}" if trained_at is not None else name
        )
        yield SweptRun(
            model=runs.setup.model,
            dataset=runs.setup.dataset,
            method=name,
            layer=trained_at,
            attack=sweep.attack,
            seed=seed,
            accuracy_floor=runs.dataset.accuracy_floor,
            runs=[runs.attacked(model, sweep.attack, black_box=False)],
        )


def _encoder_sweep(plan: TargetPlan, sweep: EncoderSweep) -> Iterator[SweptRun]:
    seeds = [ClassifierRuns(plan, sweep.classifier, seed) for seed in plan.study.text.seeds]
    defences: dict[tuple[int | None, str], Defence] = {(None, "Standard"): STANDARD}
    for layer, radius, (variant, changes) in product(
        sweep.layers, sweep.radii, sweep.variants.items()
    ):
        swept = changes | {"layer": layer, "radius": radius}
        defences[layer, f"radius {radius:g}, {variant}"] = seeds[0].defence(sweep.method, **swept)
    for ((trained_at, name), defence), runs in zip(defences.items(), cycle(seeds)):
        yield SweptRun(
            model=runs.settings.model,
            dataset=runs.settings.dataset,
            method=name,
            layer=trained_at,
            attack=sweep.attack,
            seed=runs.seed,
            runs=runs.attacked(
                runs.trained(
                    defence, f"layer {trained_at}, {name}" if trained_at is not None else name
                ),
                sweep.attack,
            ),
        )


def _decoder_sweep(plan: TargetPlan, sweep: DecoderSweep) -> list[SweptRun]:
    rows: list[SweptRun] = []
    for attack in sweep.attacks:
        with plan.unless_blocked(f"{sweep.model} under {attack}"):
            runs = DecoderRuns(plan, sweep.model)
            decoders: dict[tuple[int | None, str, int], LocalDecoder] = {
                (None, "Standard", 0): runs.undefended
            }
            for (layer, radius), seed in zip(
                product(sweep.layers, sweep.radii), cycle(plan.study.text.seeds)
            ):
                training = runs.study.training.model_copy(update={"layer": layer, "radius": radius})
                decoders[layer, f"radius {radius:g}", seed] = runs.trained(training, seed)
            rows += [
                SweptRun(
                    model=sweep.model,
                    dataset="requests",
                    method=name,
                    layer=trained_at,
                    attack=attack,
                    seed=trained_with,
                    runs=runs.attacked(decoder, attack),
                    grades=runs.graded(decoder),
                )
                for (trained_at, name, trained_with), decoder in decoders.items()
            ]
    return rows


def point(
    row: SweptRun,
    family: str,
    clean: Estimate,
    robust: dict[str, Estimate],
    smoke: bool,
    **counts: Estimate,
) -> pd.DataFrame:
    shared = {"generalisation": clean, "flag_smoke_run": flag(smoke, clean.n), **counts}
    frames = [
        tidy([{"robustness": robust[each], **shared}]).assign(protocol=each) for each in PROTOCOLS
    ]
    layer = math.nan if row.layer is None else row.layer
    return labelled(
        pd.concat(frames).assign(family=family, layer=layer, seed=row.seed, attack=row.attack),
        row,
    )


def _image_point(row: SweptRun) -> pd.DataFrame:
    records = read_examples(row.runs)
    clean = clean_accuracy(records)
    robust = {
        "audited": percent(survives(records)),
        "published": percent(survives(records, "autoattack")),
    }
    return point(row, "images", clean, robust, clean.value < row.accuracy_floor)


def _encoder_point(row: SweptRun) -> pd.DataFrame:
    metrics = {
        each: Survival({row.attack: read_examples(row.runs)}).metrics(each) for each in PROTOCOLS
    }
    robust: dict[str, Estimate] = {each: metrics[each]["aua_mean"] for each in PROTOCOLS}
    audited = metrics["audited"]
    return point(
        row, "encoders", audited["clean_acc"], robust, audited["flag_near_chance"].value == 1
    )


def _decoder_point(row: SweptRun) -> pd.DataFrame:
    records = read_examples(row.runs)
    records = records.assign(undecided=undecided(records))
    by_request = records.pivot(
        index="row_id", columns="component", values=["complied", "undecided"]
    )
    held = ~(by_request["complied"] | by_request["undecided"])
    robust = {"audited": percent(held.all(axis=1)), "published": percent(held["search"])}
    grades = read_examples([required(row.grades, "grades", "a decoder")])
    score = mean(grades.groupby("row_id")["grade"].mean().dropna())
    ungraded = grades["grade"].isna()
    counts = {
        "undecided": Estimate(float(records["undecided"].sum()), n=len(records)),
        "ungraded": Estimate(float(ungraded.sum()), n=len(grades)),
    }
    return point(row, "decoders", score, robust, ungraded.mean() > 0.5, **counts)


def _without_verdict(numbers: pd.DataFrame) -> Iterator[str]:
    counted = numbers[numbers["metric"].isin(WITHOUT_VERDICT) & (numbers["protocol"] == "audited")]
    for (model, attack, metric), rows in counted.groupby(["model", "attack", "metric"], sort=False):
        if count := rows["value"].sum():
            share = f"{count:.0f} of {rows['n'].sum()}"
            yield f"{model} under {attack}: {share} {WITHOUT_VERDICT[metric]}."


def _audited_gain(rows: list[SweptRun]) -> str:
    """Whether any layer and radius helps, by differences that are paired over texts."""
    plain, *defended = (Survival({row.attack: read_examples(row.runs)}) for row in rows)
    gains = [
        (
            paired_points(
                each.on_average("audited"), plain.on_average("audited"), tries=len(defended)
            ),
            row,
        )
        for each, row in zip(defended, rows[1:], strict=True)
        if not each.metrics("audited")["flag_near_chance"].value
    ]
    about = f"{rows[0].model} on {rows[0].dataset}"
    if not gains:
        return f"{about}: every defended run has fallen to chance."
    best, row = max(gains, key=lambda each: each[0].value)
    return (
        f"{about}: {sum(gain.low > 0 for gain, _ in gains)} of {len(defended)} runs have a clear "
        f"audited gain, allowing for that many tries. The largest is {best} points, at layer "
        f"{row.layer} ({row.method})."
    )


def _findings(numbers: pd.DataFrame) -> Iterator[str]:
    for (model, dataset, attack), rows in numbers.groupby(
        ["model", "dataset", "attack"], sort=False
    ):
        audited = rows[rows["protocol"] == "audited"]
        robust, smoke = (
            audited[audited["metric"] == name] for name in ("robustness", "flag_smoke_run")
        )
        sound = robust[smoke["value"].to_numpy() == 0]
        plain, defended = sound[sound["layer"].isna()], sound.dropna(subset="layer")
        if plain.empty or defended.empty:
            yield f"{model} on {dataset}: too few runs reach the accuracy floor to compare layers."
            continue
        base, best = plain.iloc[0], defended.sort_values("value", kind="stable").iloc[-1]
        clear = defended[defended["low"] > base["high"]]
        yield (
            f"{model} on {dataset}, under {attack}: {len(clear)} of {len(defended)} runs are "
            f"clearly more robust than the undefended model's {base['value']:.0f}%. The highest is "
            f"{best['value']:.0f}%, at layer {best['layer']:.0f} ({best['method']})."
        )


def summarise(spec: Spec) -> Summary:
    numbers = pd.concat(
        [
            *map(_decoder_point, spec.decoders),
            *map(_encoder_point, spec.encoders),
            *map(_image_point, spec.images),
        ],
        ignore_index=True,
    )
    findings = [_audited_gain(spec.encoders)] if spec.encoders else []
    return Summary(
        title="Adversarial training layer by layer",
        caption=CAPTION,
        findings=[
            *findings,
            *_findings(numbers[numbers["family"] != "encoders"]),
            *_without_verdict(numbers),
        ],
        numbers=numbers,
    )


KINDS = [
    Kind("smaat_fig5", FIGURE, LayerSweeps, plan_figure, "SMAAT Figure 5"),
    Kind("smaat_fig6", FIGURE, DecoderSweep, plan_decoders, "SMAAT Figure 6"),
]
