"""NLTK's perceptron tagger, for one word at a time: the same tags, with far less arithmetic."""

import json
from functools import lru_cache
from pathlib import Path

import numpy as np
from nltk.tag import PerceptronTagger


class Perceptron(PerceptronTagger):  # type: ignore[misc]
    def __init__(self, folder: Path) -> None:
        super().__init__(load=False)
        weights, self.tagdict, classes = (
            json.loads(next(folder.glob(f"*.{part}.json")).read_bytes())
            for part in ("weights", "tagdict", "classes")
        )
        # NLTK gives a tie to the last tag in the alphabet.
        self.tags: list[str] = sorted(classes, reverse=True)
        column_of = {tag: column for column, tag in enumerate(self.tags)}
        self.row_of = {feature: row for row, feature in enumerate(weights, 1)}
        self.matrix = np.zeros((1 + len(weights), len(self.tags)))
        for feature, by_tag in weights.items():
            for tag, weight in by_tag.items():
                self.matrix[self.row_of[feature], column_of[tag]] = weight
        # A position's candidates share every word before it, and so most of their guesses.
        self._guess = lru_cache(maxsize=2**16)(self._predict)
        self._normalised = lru_cache(maxsize=None)(self.normalize)

    def tag_of(self, before: tuple[str, ...], word: str, after: tuple[str, ...]) -> str:
        if known := self.tagdict.get(word):
            return str(known)
        context = (*self.START, *map(self._normalised, (*before, word, *after)), *self.END)
        previous, earlier = self.START
        for at, each in enumerate((*before, word)):
            tag = self.tagdict.get(each) or self._guess(
                each, context[at : at + 5], previous, earlier
            )
            previous, earlier = tag, previous
        return str(previous)

    def _predict(self, word: str, window: tuple[str, ...], previous: str, earlier: str) -> str:
        features = self._get_features(0, word, window, previous, earlier)
        rows = [self.row_of.get(feature, 0) for feature in features]
        return self.tags[int(self.matrix.take(rows, 0).sum(0).argmax())]
