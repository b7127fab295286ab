"""Jobs on images."""

from pathlib import Path

from layerwise.jobs.steps import Step
from layerwise.settings.attacks import ImageAttack
from layerwise.settings.base import Precision, Settings
from layerwise.settings.data import Augmentation, ImageLayout
from layerwise.settings.ensembles import Losses, Recipe


class PrepareImages(Step):
    dataset: Path
    layout: ImageLayout
    channels: int


class Pixels(Settings):
    """What a network must know of its data set."""

    mean: list[float]
    std: list[float]
    size: int
    classes: int


class TrainEnsemble(Step):
    images: Path
    pixels: Pixels
    augmentation: Augmentation
    recipe: Recipe
    method: Losses
    seed: int
    precision: Precision
    start: Path | None = None
    """A trained ensemble to carry on from."""


class TimeEnsembles(Step):
    runs: dict[str, TrainEnsemble]
    steps: int


class TrainProbe(Step):
    backbone: Path
    input_size: int
    images: Path
    classes: int
    train_size: int


class RepresentImages(Step):
    model: Path
    images: Path
    points: int


class ProjectImages(Step):
    model: Path
    geometry: Path
    images: Path
    examples: int
    attack: ImageAttack


class AttackSurrogates(Step):
    ensemble: Path
    images: Path
    examples: int
    attack: ImageAttack


class AttackEnsemble(AttackSurrogates):
    surrogates: Path | None


class AttackMembers(Step):
    ensemble: Path
    images: Path
    examples: int
    attack: ImageAttack
    epochs: list[int]
