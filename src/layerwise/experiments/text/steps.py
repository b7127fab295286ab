"""Jobs on text classifiers."""

from pathlib import Path
from typing import Literal

from layerwise.jobs.steps import Step
from layerwise.settings.attacks import TextAttack
from layerwise.settings.base import Precision, Settings
from layerwise.settings.data import TextLayout
from layerwise.settings.defences import Defence, Schedule
from layerwise.settings.text import Geometry


class PrepareTexts(Step):
    dataset: Path
    layout: TextLayout


class JoinClasses(Step):
    classes: dict[str, Path]
    text_column: str
    label_column: str


class SampleTexts(Step):
    grows_by = "examples"
    texts: Path
    examples: int
    seed: int
    label: int | None = None
    """A filter's flagged class."""
    shortest: int = 5
    split: str = "test"


class FindNeighbours(Step):
    vectors: Path
    neighbours: int


class WordResources(Settings):
    lexicon: Path | None = None
    lexicon_kind: Literal["vectors", "list", "wordnet"] | None = None
    stop_words: Path | None = None
    tagger: Path | None = None
    tagger_kind: Literal["perceptron", "lexicon"] | None = None
    sentence_encoder: Path | None = None
    masked_lm: Path | None = None
    calibration: Path | None = None


class TrainClassifier(Step):
    defence: Defence
    start: Path
    is_classifier: bool
    """Whether `start` has a trained head."""
    start_labels: list[str] | None = None
    schedule: Schedule | None = None
    texts: Path
    max_tokens: int
    representations: Path | None = None
    geometry: Path | None = None
    lexicon: Path | None = None
    swap_sources: list[WordResources] = []
    seed: int
    precision: Precision


class TimeDefences(Step):
    runs: dict[str, TrainClassifier]
    texts: int
    repeats: int


class CalibrateSimilarity(Step):
    texts: Path
    lexicon: Path
    sentence_encoder: Path


class EvaluateClassifier(Step):
    classifier: Path
    texts: Path
    examples: int | None
    layout: TextLayout
    adversarial: Path | None
    adversarial_split: str


class RepresentTexts(Step):
    classifier: Path
    texts: Path
    precision: Precision


class MeasureGeometry(Step):
    representations: Path
    geometry: Geometry


class AttackTexts(Step):
    attack: TextAttack
    resources: WordResources
    max_changed: float
    classifier: Path
    sample: Path
    first: int
    count: int
    concurrent_texts: int
    undefended: Path | None
    """The same shard of the attack on the standard model."""
    shared_mib: int
    precision: Precision


class ProjectTexts(Step):
    classifier: Path
    geometry: Path
    attacks: list[Path]
    precision: Precision
