"""Runs that measure the geometry of a single image model."""

from dataclasses import replace
from pathlib import Path
from typing import Literal

from layerwise.errors import require_known
from layerwise.experiments.downloads import plan as fetch
from layerwise.experiments.ensembles import steps as specs
from layerwise.experiments.ensembles.plan import EnsembleRuns, image_attack, prepared_images
from layerwise.experiments.text.plan import measured_geometry
from layerwise.jobs.costs import Cost
from layerwise.jobs.runs import Plan
from layerwise.report.steps import Row
from layerwise.settings.ensembles import EnsembleMethod


class Profile(Row):
    family: Literal["encoders", "images", "decoders"] = "encoders"
    attack: str
    geometry: Path
    projection: Path


def image_profile(plan: Plan, name: str, attack_name: str, points: int) -> Profile:
    study = plan.study.ensembles
    require_known("image model", name, [*study.transformers, *study.setups])
    if name in study.transformers:
        label, dataset = name, study.transformers[name].dataset
        images = prepared_images(plan, study.datasets[dataset])
        model = _probed(plan, name, images)
        backbone = fetch.model(plan, study.transformers[name].source)
    else:
        runs = EnsembleRuns(plan, name)
        label, dataset, images = runs.setup.model, runs.setup.dataset, runs.images
        model, backbone = runs.trained(EnsembleMethod(), study.seeds[0]), None
    cached = specs.RepresentImages(model=model, images=images, points=points, backbone=backbone)
    kind = "transformer" if name in study.transformers else "cnn"
    cost = Cost(
        kind=kind,
        work_minutes=points / 10_000,
        memory_gib=8,
        bulk_gib=2,
        disk_mib=points * (0.05 if name in study.transformers else 1),
        card_gib=3,
    )
    cache = plan.add("represent_images", plan.about(model), cached, cost)
    attack, examples = image_attack(plan, attack_name)
    spec = specs.ProjectImages(
        model=model,
        geometry=measured_geometry(plan, cache),
        images=images,
        examples=examples,
        attack=attack,
        backbone=backbone,
    )
    cost = replace(cost, work_minutes=examples * attack.steps / 3e4, memory_gib=16, disk_mib=1)
    return Profile(
        model=label,
        dataset=dataset,
        method="Standard",
        family="images",
        attack=attack_name,
        geometry=spec.geometry,
        projection=plan.add("project_images", plan.about(model), spec, cost),
    )


def _probed(plan: Plan, name: str, images: Path) -> Path:
    settings = plan.study.ensembles.transformers[name]
    spec = specs.TrainProbe(
        backbone=fetch.model(plan, settings.source),
        input_size=settings.input_size,
        images=images,
        classes=plan.study.ensembles.datasets[settings.dataset].classes,
        train_size=settings.train_size,
    )
    cost = Cost(work_minutes=settings.train_size / 20_000, memory_gib=8, card_gib=3)
    folder = plan.add(
        "train_probe", f"{plan.about(spec.backbone)}--{plan.about(images)}", spec, cost
    )
    return plan.name_model(folder, name, "linear probe")
