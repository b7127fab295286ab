"""What word attacks draw on besides the model."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import pandas as pd


@dataclass(frozen=True)
class Resources:
    lexicon: Path | None = None
    """A Parquet table of neighbours, or the folder of WordNet's database."""
    is_wordnet: bool = False
    stop_words: frozenset[str] = frozenset()
    tagger: Path | None = None
    tagger_kind: Literal["perceptron", "lexicon"] | None = None
    sentence_encoder: Path | None = None
    masked_lm: Path | None = None
    nearest_cosines: pd.Series | None = None
    """Of windows in which a word gave way to its nearest neighbour."""
