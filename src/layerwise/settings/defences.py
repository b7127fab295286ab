"""Defences of text classifiers. Each class registers one module."""

from typing import Annotated, Any, ClassVar, Literal

from pydantic import (
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    TypeAdapter,
)

from layerwise.settings.base import Pluggable, Plugin, Settings


class Schedule(Settings):
    """Fine-tuning of all weights by AdamW. The best validation epoch is kept."""

    epochs: PositiveInt = 10
    learning_rate: PositiveFloat = 2e-5
    batch_size: PositiveInt = 32
    weight_decay: NonNegativeFloat = 1e-6
    warm_up: float = Field(default=0, ge=0, lt=1)
    """The share of steps over which the learning rate rises."""
    decay: Literal["cosine", "linear"] = "cosine"


Need = Literal["lexicon", "representations", "geometry", "single_texts"]
"""The study's `neighbours`; the standard model's vectors; its layers' dimensions; and no pairs."""


class DefenceSettings(Pluggable):
    starts_from: ClassVar[Literal["standard", "pretrained"]] = "standard"
    always_needs: ClassVar[frozenset[Need]] = frozenset()
    search_draws: ClassVar[int] = 0
    """For a randomised defence, the fixed draws that the audited search averages."""
    query_cost: ClassVar[float] = 1
    """Roughly how many plain passes one answer takes."""

    def naming_values(self) -> dict[str, Any]:
        return super().naming_values() | {"search_draws": self.search_draws}

    @property
    def needs(self) -> frozenset[Need]:
        return self.always_needs

    @property
    def swap_lexicons(self) -> list[str]:
        """Keys of `text.lexicons`, for a defence that searches for substitutions."""
        return []


class Standard(DefenceSettings):
    """The classifier's checkpoint, or plain fine-tuning where it has none."""

    registered_as = "layerwise.train.text.standard:train"
    starts_from = "pretrained"
    use: Literal["standard"]


class Scaled(DefenceSettings):
    """A control: the standard model with larger logits and the same predictions."""

    registered_as = "layerwise.train.text.scaled:train"
    use: Literal["scaled"]
    factor: PositiveFloat = 64


class Ascent(Settings):
    radius: NonNegativeFloat = 0.1
    """The L-infinity radius."""
    steps: PositiveInt = 5
    step_share: PositiveFloat = 2.5
    """Each step is this share of `radius / steps`."""
    start_share: NonNegativeFloat = 0.5
    """The Gaussian start's deviation, as a share of the radius."""


class Smaat(Ascent, DefenceSettings):
    """Adversarial training of the layers above a frozen trunk. Radius 0 is the `Head` control."""

    registered_as = "layerwise.train.text.smaat:train"
    always_needs = frozenset({"representations"})
    use: Literal["smaat"]
    layer: NonNegativeInt | Literal["last", "auto"] = "last"
    """0 is the embedding, `last` the classifier's input, and `auto` the choice of eq. 7."""
    optimiser: Literal["sgd", "adam"] = "sgd"
    learning_rate: PositiveFloat = 0.1
    epochs: PositiveInt = 10
    batch_size: PositiveInt = 32
    cache_gib: NonNegativeFloat = 16
    """Token states are cached on disk if they fit in this much. 0 reruns the trunk, as printed."""
    train_size: PositiveInt | None = None
    """Train on the first texts only."""

    @property
    def needs(self) -> frozenset[Need]:
        return self.always_needs | {"geometry"} if self.layer == "auto" else self.always_needs


class Noisy(DefenceSettings):
    """A control: the standard model with Gaussian noise on its logits."""

    registered_as = "layerwise.train.text.noisy:train"
    search_draws = 1
    use: Literal["noisy"]
    deviation: PositiveFloat = 0.5


class FineTuned(Schedule, DefenceSettings):
    starts_from = "pretrained"


class WordVectorAscent(Settings):
    steps: PositiveInt = 5
    step_size: PositiveFloat = 0.03
    start: NonNegativeFloat = 0.05
    """The scale of the uniform start."""


class FreeLb(WordVectorAscent, FineTuned):
    """FreeLB++: training along an unprojected ascent on the word vectors."""

    registered_as = "layerwise.train.text.freelb:train"
    use: Literal["freelb"]


class Ascc(FineTuned):
    """Training against the worst convex mix of each word's synonyms."""

    registered_as = "layerwise.train.text.ascc:train"
    always_needs = frozenset({"lexicon", "single_texts"})
    use: Literal["ascc"]
    synonyms: PositiveInt = 8
    steps: PositiveInt = 5
    step_size: PositiveFloat = 1
    sparsity: NonNegativeFloat = 10
    """The weight of the mix's entropy in the inner problem."""
    divergence_weight: NonNegativeFloat = 4


class Safer(FineTuned):
    """Training and answering on random synonyms."""

    registered_as = "layerwise.train.text.safer:train"
    always_needs = frozenset({"lexicon", "single_texts"})
    search_draws = 1
    query_cost = 100
    use: Literal["safer"]
    min_cosine: float = 0.8
    """Words this close are linked. In a plain list of neighbours, all are."""
    set_size: PositiveInt = 100
    draws: PositiveInt = 100


class Tmd(DefenceSettings):
    """Projection of the sentence vector onto an InfoGAN's manifold."""

    registered_as = "layerwise.train.text.tmd:train"
    always_needs = frozenset({"representations"})
    search_draws = 8
    query_cost = 2
    use: Literal["tmd"]
    codes: PositiveInt = 10
    noise: PositiveInt = 100
    channels: int = Field(default=512, ge=4)
    """Of the widest convolution."""
    epochs: PositiveInt = 100
    batch_size: int = Field(default=1024, ge=2)
    learning_rate: PositiveFloat = 2e-4
    reconstruction: NonNegativeFloat = 30
    """Weight of the error in rebuilding a real vector from its code. 0 is the authors' loss."""
    draws: PositiveInt = 30
    """Generated vectors, of which the nearest is classified."""


class Rsmi(FineTuned):
    """Noise between blocks, and masks on the tokens with the largest gradients."""

    registered_as = "layerwise.train.text.rsmi:train"
    search_draws = 1
    query_cost = 12
    use: Literal["rsmi"]
    learning_rate: PositiveFloat = 1e-5
    batch_size: PositiveInt = 16
    decay: Literal["cosine", "linear"] = "linear"
    noise: NonNegativeFloat = 0.2
    noise_every: PositiveInt = 3
    """Noise follows the first block, and then every so many."""
    top: PositiveInt = 5
    masks: PositiveInt = 2
    """How many of the `top` tokens are masked."""
    push: NonNegativeFloat = 1
    """In training, this times the gradient is added to the word vectors."""
    draws: PositiveInt = 5
    second_draws: PositiveInt = 50
    alpha: float = Field(default=0.98, ge=0, le=1)
    """The second stage runs if the leading vote's binomial probability is below this."""


class Swaps(DefenceSettings):
    """Our own: from the standard model, training on word substitutions found afresh each epoch."""

    registered_as = "layerwise.train.text.swaps:train"
    always_needs = frozenset({"single_texts"})
    use: Literal["swaps"]
    lexicons: list[str] = Field(default=["neighbours"], min_length=1)
    """Keys of `text.lexicons`."""
    candidates: PositiveInt = 8
    """For each word, from each lexicon."""
    max_changed: float = Field(default=0.3, gt=0, le=1)
    queries_per_word: PositiveInt = 4
    weight: NonNegativeFloat = 3
    """Of the divergence between the answers to a text and to its worst substitution."""
    texts: PositiveInt = 20_000
    """Train on the first texts only."""
    epochs: PositiveInt = 5
    batch_size: PositiveInt = 32
    learning_rate: PositiveFloat | None = None
    """By default 0.00003 at width 768, and more for narrower models."""

    @property
    def swap_lexicons(self) -> list[str]:
        return self.lexicons


class OwnDefence(Plugin, DefenceSettings):
    """Your own `train(settings, task)`, which starts from the standard model."""

    uses: list[Literal["lexicon"]] = []
    """With `lexicon`, `task.lexicon()` gives the study's `neighbours`."""

    @property
    def needs(self) -> frozenset[Need]:
        return frozenset(self.uses)


Defence = Annotated[
    Standard | Scaled | Noisy | Smaat | FreeLb | Ascc | Safer | Tmd | Rsmi | Swaps | OwnDefence,
    Field(discriminator="use"),
]
ANY_DEFENCE: TypeAdapter[Defence] = TypeAdapter(Defence)
