"""How a data set is read and split."""

from typing import Literal, Self

from pydantic import Field, PositiveInt, model_validator

from layerwise.errors import require_known
from layerwise.settings.base import Settings
from layerwise.settings.sources import DataSource


class Splitting(Settings):
    label_column: str = "label"
    train_split: str = "train"
    test_split: str | None = "test"
    """`null` cuts `test_share` from the training split."""
    test_share: float = Field(default=0.2, gt=0, lt=1)
    train_size: PositiveInt | None = None
    """Keep a seeded sample of this many training rows, validation rows included."""
    split_seed: int = Field(default=0, ge=0)
    """Seeds the splits and samples, which all defences and training seeds share."""


class TextLayout(Splitting):
    text_column: str = "text"
    pair_column: str | None = None
    """The second text of a sentence pair."""
    labels: list[str] = Field(min_length=2)
    """Class names. The label column holds these names, in any letter case, or their positions.
    Where digits could be either, integers are positions, and the cells of `files` are names."""
    drop_labels: list[str] = []
    """Rows with these labels are left out."""
    drop_empty: bool = False
    """Leave out rows without text, which otherwise stop the run."""
    drop_tested: bool = True
    """Leave out training rows whose text is also in the test split."""
    first_human_turn: bool = False
    """The texts are dialogues as in HH-RLHF, of which the first question counts."""
    strip_final_punctuation: bool = False
    """A control, where only one class ends in punctuation."""
    validation_share: float = Field(default=0.1, gt=0, lt=1)
    """The share of training rows held out to choose settings."""

    @model_validator(mode="after")
    def _has_distinct_labels(self) -> Self:
        if len({label.casefold() for label in self.labels}) < len(self.labels):
            raise ValueError("Two class names are the same, letter case aside.")
        return self


class TextDataset(TextLayout):
    """Labelled texts."""

    source: DataSource | None = None
    by_class: dict[str, DataSource] = {}
    """Instead of `source`: one without labels for each class."""
    flagged: str | None = None
    """For a filter, the class that it must catch. Only its texts are attacked."""
    max_tokens: int = Field(default=128, ge=8)
    """The one length limit of training, caching and attacks."""
    typical_tokens: PositiveInt | None = Field(default=None, exclude=True)
    """The root mean square of the texts' lengths. It sizes cluster requests, and no result."""
    typical_rows: PositiveInt = Field(default=25_000, exclude=True)
    """Of the training split. It sizes plans and cluster requests, and no result."""
    shortest_attacked: PositiveInt = 5
    """In words, as in TextDefender. A filter's flagged texts are attacked whatever their length."""
    max_changed: float = Field(default=0.3, gt=0, le=1)
    """The share of words that a `textdefender` attack may change."""
    adversarial: DataSource | None = None
    """Ready-made adversarial texts with the same columns, such as AdvGLUE's."""
    adversarial_split: str = "validation"

    @model_validator(mode="after")
    def _has_one_origin(self) -> Self:
        if bool(self.source) == bool(self.by_class):
            raise ValueError("Give either `source` or `by_class`.")
        for name in filter(None, [*self.by_class, self.flagged]):
            require_known("class", name, self.labels)
        return self


class ImageLayout(Splitting):
    image_column: str = "img"
    encoding: Literal["file", "pixel_columns"] = "file"
    """Encoded images in `image_column`, or one column for each pixel of a grey square."""
    classes: int = Field(default=10, ge=2)
    size: int = Field(default=32, ge=8)
    """Images are resized to this many pixels a side."""


class Augmentation(Settings):
    """Random changes to training images."""

    shift: int = Field(default=4, ge=0)
    """Pixels of black padding before a random crop."""
    flip: bool = True
    rotation: float = Field(default=0, ge=0, le=180)
    """The largest angle, in degrees."""


class ImageDataset(ImageLayout):
    """Labelled images."""

    source: DataSource
    mean: list[float] = Field(default=[0.4914, 0.4822, 0.4465], min_length=1, max_length=3)
    """Standardisation inside the model. One value makes the images grey, three make them RGB."""
    std: list[float] = [0.2023, 0.1994, 0.2010]
    augmentation: Augmentation = Augmentation()
    accuracy_floor: float = Field(default=0, ge=0, le=100)
    """Below this accuracy, in percent, a model is marked as a smoke run and supports no verdict."""

    @model_validator(mode="after")
    def _is_grey_or_rgb(self) -> Self:
        if len(self.mean) == 2 or len(self.std) != len(self.mean) or min(self.std) <= 0:
            raise ValueError("`mean` and `std` need one value each, or three, and `std` above 0.")
        return self


class Pixels(Settings):
    """What a network must know of its data set."""

    mean: list[float]
    std: list[float]
    size: int
    classes: int
