"""From the runs that hold lexical resources to what the methods take."""

from pathlib import Path

import pandas as pd

from layerwise.experiments.text.steps import WordResources
from layerwise.search.words.resources import Resources


def neighbours_file(lexicon: Path) -> Path:
    return lexicon / "train.parquet"


def open_resources(runs: WordResources) -> Resources:
    is_wordnet = runs.lexicon_kind == "wordnet"
    stop_words = (runs.stop_words / "words.txt").read_text("utf-8") if runs.stop_words else ""
    cosines = pd.read_parquet(runs.calibration / "cosines.parquet") if runs.calibration else {}
    return Resources(
        lexicon=runs.lexicon
        and (runs.lexicon / "files" if is_wordnet else neighbours_file(runs.lexicon)),
        is_wordnet=is_wordnet,
        stop_words=frozenset(stop_words.split()),
        tagger=runs.tagger and runs.tagger / "files",
        tagger_kind=runs.tagger_kind,
        sentence_encoder=runs.sentence_encoder,
        masked_lm=runs.masked_lm,
        nearest_cosines=cosines.get("nearest"),
    )
