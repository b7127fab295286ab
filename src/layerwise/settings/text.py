"""The text classifiers of a study."""

from typing import Any, Literal, Self

from pydantic import Field, NonNegativeInt, PositiveInt, model_validator

from layerwise.errors import require_known
from layerwise.settings.attacks import TextAttack
from layerwise.settings.base import Precision, Settings, merged
from layerwise.settings.data import TextDataset
from layerwise.settings.defences import ANY_DEFENCE, Defence, Schedule
from layerwise.settings.sources import Lexicon, ModelSource, StopWords, Tagger


class TextClassifier(Settings):
    """A model on a data set."""

    model: str
    """The model's name in tables."""
    dataset: str
    """A key of `text.datasets`."""
    checkpoint: ModelSource | None = None
    """A classifier that is already trained."""
    checkpoint_labels: list[str] | None = None
    """The class of each of its outputs, where its own names differ from the data set's."""
    pretrained: ModelSource | None = None
    """The encoder that is fine-tuned: by `standard` without a checkpoint, and by the baselines."""
    examples: PositiveInt | None = None
    """In place of `text.examples`."""
    fine_tuning: Schedule = Schedule()
    """The schedule of `standard`."""
    defences: dict[str, dict[str, Any]] = {}
    """Changes to `text.defences` for this classifier, such as its own radius."""

    @model_validator(mode="after")
    def _has_weights(self) -> Self:
        if self.checkpoint is None and self.pretrained is None:
            raise ValueError("Give a `checkpoint`, or a `pretrained` encoder to fine-tune.")
        return self


class Geometry(Settings):
    """Intrinsic dimension and the eigenbasis of each layer."""

    points: int = Field(default=20_000, ge=20)
    """Training examples in each layer's estimate."""
    residual: float = Field(default=0.1, gt=0, lt=1)
    """The basis is the smallest whose mean residual is at most this share of the mean norm."""
    quantile: float = Field(default=0.95, gt=0, lt=1)
    """An example is off the manifold above this quantile of held-out clean residuals."""


class TextStudy(Settings):
    """Text classifiers, their defences and the attacks on them."""

    datasets: dict[str, TextDataset] = {}
    classifiers: dict[str, TextClassifier] = {}
    defences: dict[str, Defence] = {}
    """By the method's name in tables."""
    attacks: dict[str, TextAttack] = {}
    """An attack named `x` gives the metric `aua_x`."""
    seeds: list[NonNegativeInt] = Field(default=[0], min_length=1)
    """Training seeds."""
    examples: PositiveInt = 1000
    """Test texts that are attacked."""
    attacked_split: Literal["test", "validation"] = "test"
    """Attack validation texts while you choose settings."""
    shard_size: PositiveInt = 500
    """Texts in one attack job."""
    concurrent_texts: PositiveInt = 250
    """Texts that advance together."""
    shared_mib: NonNegativeInt = 1024
    """Trunk vectors that each group of the standard model keeps for models with the same trunk."""
    precision: Precision = "auto"
    """Of the trunk. `auto` is bfloat16 where the hardware has it. Heads and judges use float32."""
    lexicons: dict[str, Lexicon] = {}
    stop_words: dict[str, StopWords] = {}
    tagger: Tagger | None = None
    sentence_encoder: ModelSource | None = None
    """A mean-pooled sentence-transformers model."""
    masked_lm: ModelSource | None = None
    """BERT-Attack's source of candidates."""

    @model_validator(mode="after")
    def _refers_to_known_names(self) -> Self:
        for name, classifier in self.classifiers.items():
            require_known("text data set", classifier.dataset, self.datasets)
            for method in classifier.defences:
                self.defence(name, method)
        return self

    def defence(self, classifier: str, method: str, **more: Any) -> Defence:
        require_known("defence", method, self.defences)
        shared = self.defences[method]
        if changes := self.classifiers[classifier].defences.get(method, {}) | more:
            return ANY_DEFENCE.validate_python(merged(shared.model_dump(), changes))
        return shared
