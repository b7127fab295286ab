"""The constraint that a swap keeps the word's part of speech."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from layerwise.search.engine import Search, at_once
from layerwise.search.words.draft import Draft
from layerwise.search.words.recipe import Swaps
lazy from layerwise.search.words.perceptron import Perceptron

Tag = Callable[[tuple[str, ...], str, tuple[str, ...]], str]
"""The Penn tag of a word, given the words before and after it."""

# Universal tags, with nouns and verbs as one class because TextFooler lets them swap.
_CLASSES = {
    "noun or verb": "NN NNS NNP NNPS MD VB VBD VBG VBN VBP VBZ",
    "adjective": "JJ JJR JJS",
    "adverb": "RB RBR RBS WRB",
    "pronoun": "PRP PRP$ WP WP$",
    "determiner": "DT EX PDT WDT",
    "adposition": "IN",
    "number": "CD",
    "conjunction": "CC",
    "particle": "POS RP TO",
}
CLASS_OF = {tag: name for name, tags in _CLASSES.items() for tag in tags.split()}


def commonest_tag(folder: Path) -> Tag:
    lines = next(folder.iterdir()).read_text(encoding="utf-8-sig").splitlines()
    entries = (line.split() for line in lines if not line.startswith(";;;"))
    tags = {entry[0]: entry[1] for entry in entries if len(entry) > 1}
    return lambda _before, word, _after: tags.get(word) or tags.get(word.lower(), "NN")


def perceptron_tag(folder: Path) -> Tag:
    return lru_cache(maxsize=2**20)(Perceptron(folder).tag_of)


@dataclass
class SamePartOfSpeech:
    folder: Path
    kind: str

    def __post_init__(self) -> None:
        load = perceptron_tag if self.kind == "perceptron" else commonest_tag
        self.tag = load(self.folder)

    def admit(self, original: Draft, current: Draft, position: int, swaps: Swaps) -> Search[Swaps]:
        before = tuple(original.words[max(position - 4, 0) : position])
        after = tuple(original.words[position + 1 : position + 4])

        def class_of(word: str) -> str | None:
            return CLASS_OF.get(self.tag(before, word, after))

        wanted = class_of(original.words[position])
        return at_once({word: value for word, value in swaps.items() if class_of(word) == wanted})
