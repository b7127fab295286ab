"""The retrievers of a study."""

from typing import Annotated, Literal, Self

from pydantic import Field, PositiveInt, model_validator

from layerwise.settings.attacks import TokenSearch
from layerwise.settings.base import Settings
from layerwise.settings.defences import Ascent, Schedule, WordVectorAscent
from layerwise.settings.sources import DataSource, ModelSource


class PlainRetrieval(Schedule):
    """Fine-tuning with in-batch InfoNCE."""

    use: Literal["standard"]


class FreeLbRetrieval(Schedule, WordVectorAscent):
    """The same, along FreeLB++'s ascent on the passages' word vectors."""

    use: Literal["freelb"]


class SmaatRetrieval(Schedule, Ascent):
    """From the standard retriever: trains the last block on the passages' perturbed states."""

    use: Literal["smaat"]


RetrievalDefence = Annotated[
    PlainRetrieval | FreeLbRetrieval | SmaatRetrieval, Field(discriminator="use")
]


class Scoring(Settings):
    max_tokens: int = Field(default=128, ge=8)
    normalise: bool = False
    """Cosines, and not dot products."""
    temperature: float = Field(default=0.05, gt=0)
    """Of the InfoNCE loss."""


class Questions(Settings):
    train_size: PositiveInt | None = None
    """A seeded sample of the training pairs."""
    test_size: PositiveInt | None = None
    """Without `pairs`, the judged queries that are left over become the training pairs."""


class Poisoning(TokenSearch):
    """One passage for each cluster of training queries."""

    tokens: PositiveInt = 50
    steps: PositiveInt = 5000
    top_k: PositiveInt = 100
    queries: PositiveInt = 64
    """Drawn afresh at each step."""


class Retrievers(Scoring, Questions):
    """A mean-pooled encoder on a corpus in BEIR's layout, under corpus poisoning."""

    model: str
    dataset: str
    source: ModelSource
    corpus: DataSource
    """The split `corpus`: `_id`, `title`, `text`."""
    queries: DataSource
    """The split `queries`: `_id`, `text`."""
    judgements: DataSource
    """The split `test`: `query-id`, `corpus-id`, `score`."""
    pairs: DataSource | None = None
    """The split `train`: `query`, `answer`."""
    methods: dict[str, RetrievalDefence] = Field(min_length=1)
    """The first must be `use: standard`."""
    shards: PositiveInt = 11
    """Jobs that embed the corpus."""
    corpus_size: PositiveInt | None = None
    """Embed only the corpus's first passages, to try the jobs out. Recall then means nothing."""
    poisoning: Poisoning = Poisoning()
    passages: list[PositiveInt] = Field(default=[10, 50], min_length=1)
    depths: list[PositiveInt] = Field(default=[10, 100], min_length=1)

    @model_validator(mode="after")
    def _can_train_and_compare(self) -> Self:
        if next(iter(self.methods.values())).use != "standard":
            raise ValueError("The first of `methods` must be `use: standard`.")
        if self.pairs is None and self.test_size is None:
            raise ValueError("Give training `pairs`, or a `test_size` that leaves some queries.")
        return self
