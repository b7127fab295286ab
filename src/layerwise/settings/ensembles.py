"""The image ensembles of a study."""

from typing import Any, Literal, Self

from pydantic import (
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    model_validator,
)

from layerwise.errors import require_known
from layerwise.settings.attacks import ImageAttack
from layerwise.settings.base import Precision, Settings, Share
from layerwise.settings.data import ImageDataset
from layerwise.settings.objectives import Objective
from layerwise.settings.sources import ModelSource

Architecture = Literal["resnet18", "resnet34", "dla", "vgg13"]


class Members(Settings):
    architectures: list[Architecture] = Field(default=["resnet18"] * 3, min_length=1)
    """One for each member."""
    width: int = Field(default=64, ge=4, multiple_of=4)
    """Channels of the first stage."""
    batch_norm: bool = False


class TrainingRecipe(Members):
    initialisation: Literal["pytorch", "orthogonal"] = "pytorch"
    """Narrow networks without batch norm barely leave PyTorch's start; `orthogonal` gets going."""
    epochs: PositiveInt = 120
    batch_size: PositiveInt = 128
    optimiser: Literal["sgd", "adam"] = "sgd"
    learning_rate: PositiveFloat = 0.1
    momentum: Share = 0.9
    weight_decay: NonNegativeFloat = 5e-4
    decay_every: PositiveInt = 40
    """Epochs between tenfold drops of the learning rate."""
    snapshots: list[PositiveInt] = []
    """Earlier epochs whose weights are kept beside the last one's."""
    clip_every: PositiveInt = 100
    """Steps between clip events."""
    clip_steps: PositiveInt = 1
    """Gradient steps in one event."""
    pair_clip_every: PositiveInt = 200
    """Steps between events that clip each convolution together with its batch norm."""

    @model_validator(mode="after")
    def _snapshots_are_reached(self) -> Self:
        if any(epoch > self.epochs for epoch in self.snapshots):
            raise ValueError(f"`snapshots` must not go past the {self.epochs} epochs.")
        return self


class EnsembleSetup(TrainingRecipe):
    """Networks on a data set, and their training recipe."""

    model: str
    """The ensemble's name in tables."""
    dataset: str
    """A key of `ensembles.datasets`."""


class Lotos(Settings):
    """The penalty on each layer's response to the other members' top singular vectors."""

    mal: NonNegativeFloat = 0.8
    """The largest response that costs nothing."""
    weight: PositiveFloat = 0.05
    """As in the authors' code. The slides' lambda is this times layers times (members - 1)."""
    k: int = Field(default=1, ge=1, le=100)
    """Singular vectors for each layer."""


class Losses(Settings):
    clip: PositiveFloat | None = None
    """The spectral norm C that layers are clipped towards."""
    clipping: Literal["soft", "exact"] = "soft"
    """The authors' nudge towards C, or rescaling every layer that exceeds it."""
    lotos: Lotos | None = None
    objective: Objective | None = None
    """What takes the place of the members' summed cross-entropy."""

    @model_validator(mode="after")
    def _lotos_is_clipped(self) -> Self:
        if self.lotos and self.clip is None:
            raise ValueError("LOTOS runs on top of clipping: set `clip`, usually to 1.")
        return self


class EnsembleMethod(Losses):
    """What is added to plain training."""

    recipe: dict[str, Any] = {}
    """Changes to the setup's recipe, such as another optimiser."""


class ProbedTransformer(Settings):
    """A frozen vision transformer under a linear classifier."""

    dataset: str
    """A key of `ensembles.datasets`."""
    source: ModelSource
    input_size: PositiveInt = 224
    """Images are enlarged to this size inside the model."""
    train_size: PositiveInt = 10_000
    """Images that the classifier is fitted on."""


class EnsembleStudy(Settings):
    """Image ensembles, their training methods and the attacks on them."""

    datasets: dict[str, ImageDataset] = {}
    setups: dict[str, EnsembleSetup] = {}
    transformers: dict[str, ProbedTransformer] = {}
    """By the model's name in figures."""
    methods: dict[str, EnsembleMethod] = {}
    """By the method's name in tables."""
    attacks: dict[str, ImageAttack] = {}
    """By the attack's name in tables."""
    seeds: list[NonNegativeInt] = Field(default=[1, 10, 100], min_length=1)
    surrogate_seed: NonNegativeInt = 7777
    """The seed of the plain ensemble that black-box attacks are made on."""
    examples: PositiveInt = 10_000
    """Test images that are attacked."""
    precision: Precision = "auto"
    """Of training. Singular vectors, clipping and attacks use float32."""

    @model_validator(mode="after")
    def _refers_to_known_names(self) -> Self:
        for setup in [*self.setups.values(), *self.transformers.values()]:
            require_known("image data set", setup.dataset, self.datasets)  # type: ignore[attr-defined]
        if self.surrogate_seed in self.seeds:
            raise ValueError(
                "`surrogate_seed` must not be in `seeds`: it would share their weights."
            )
        return self
