"""Jobs on images."""

from pathlib import Path

from layerwise.jobs.steps import Step
from layerwise.settings.attacks import ImageAttack
from layerwise.settings.base import Precision
from layerwise.settings.data import Augmentation, ImageLayout, Pixels
from layerwise.settings.ensembles import Losses, TrainingRecipe


class PrepareImages(Step):
    dataset: Path
    layout: ImageLayout
    channels: int


class TrainEnsemble(Step):
    images: Path
    pixels: Pixels
    augmentation: Augmentation
    recipe: TrainingRecipe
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
    backbone: Path | None = None
    """The transformer under `model`, if that is a probe."""


class ProjectImages(Step):
    model: Path
    geometry: Path
    images: Path
    examples: int
    attack: ImageAttack
    backbone: Path | None = None
    """The transformer under `model`, if that is a probe."""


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
