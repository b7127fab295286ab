"""Candidates from a table of neighbours or from WordNet."""

import warnings
from dataclasses import dataclass, field
from functools import cache, cached_property
from io import StringIO
from pathlib import Path
from typing import Any

import pyarrow.parquet as pq
lazy import nltk
lazy from nltk.corpus.reader import WordNetCorpusReader

from layerwise.errors import require_known, required
from layerwise.search.engine import Search, at_once
from layerwise.search.words.draft import Draft, is_one_word
from layerwise.search.words.resources import Resources

CANDIDATES = 50


def in_case_of(model: str, word: str) -> str:
    if model.islower():
        return word.lower()
    if model.isupper() and len(model) > 1:
        return word.upper()
    return word.capitalize() if model[0].isupper() and model[1:].islower() else word


@dataclass
class Neighbours:
    file: Path
    limit: int
    min_cosine: float | None = None
    _known: dict[str, list[str]] = field(default_factory=dict, repr=False)

    def __post_init__(self) -> None:
        self.table = pq.read_table(self.file)
        for column in ("word", "neighbors"):
            require_known("column of the lexicon", column, self.table.column_names)
        self.row_of = {word: row for row, word in enumerate(self.table["word"].to_pylist())}
        if "cosines" not in self.table.column_names:
            self.min_cosine = None

    def of(self, word: str) -> list[str]:
        if word not in self._known:
            self._known[word] = [in_case_of(word, near) for near in self._look_up(word.lower())]
        return self._known[word]

    def _look_up(self, word: str) -> list[str]:
        if (row := self.row_of.get(word)) is None:
            return []
        nearest = self.table["neighbors"][row].as_py()[: self.limit]
        if self.min_cosine is not None:
            cosines = self.table["cosines"][row].as_py()
            nearest = nearest[: sum(cosine >= self.min_cosine for cosine in cosines)]
        return [near for near in nearest if is_one_word(near)]

    def propose(self, current: Draft, position: int) -> Search[list[str]]:
        return at_once(self.of(current.words[position]))


@dataclass
class WordNet:
    folder: Path
    limit: int | None

    @cached_property
    def of(self) -> Any:
        reader = wordnet_reader(self.folder)

        @cache
        def synonyms(word: str) -> list[str]:
            lemmas = (lemma for sense in reader.synsets(word) for lemma in sense.lemma_names())
            single = (each for each in lemmas if each != word and "_" not in each)
            return list(dict.fromkeys(filter(is_one_word, single)))[: self.limit]

        return synonyms

    def propose(self, current: Draft, position: int) -> Search[list[str]]:
        return at_once(self.of(current.words[position]))


def wordnet_reader(folder: Path) -> Any:
    class EnglishOnly(WordNetCorpusReader):  # type: ignore[misc]
        def map_wn(self, version: str = "wordnet") -> None:
            """The map to other languages' ids needs a further download."""

        def open(self, file: str) -> StringIO:
            # The index's offsets count one character for each line end, whatever the copy has.
            return StringIO((folder / file).read_text(encoding="utf-8"))

    nltk.data.path.append(str(folder.resolve()))
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        return EnglishOnly(str(folder.resolve()), None)


@dataclass
class Union:
    lexicons: list[Neighbours | WordNet]

    def propose(self, current: Draft, position: int) -> Search[list[str]]:
        return at_once(
            [word for each in self.lexicons for word in each.of(current.words[position])]
        )


def open_lexicon(
    resources: Resources, limit: int | None, min_cosine: float | None = None
) -> Neighbours | WordNet:
    path = required(resources.lexicon, "uses: [lexicon]", "the attack")
    return (
        WordNet(path, limit)
        if resources.is_wordnet
        else Neighbours(path, limit or CANDIDATES, min_cosine)
    )
