"""Gives TextAttack's recipes the study's resources in place of their own downloads."""

import math
from functools import partialmethod
from pathlib import Path
from typing import Any

import torch
from textattack.constraints.grammaticality import part_of_speech
from textattack.constraints.semantics.sentence_encoders import UniversalSentenceEncoder
from textattack.shared import AbstractWordEmbedding, WordEmbedding, utils
from textattack.transformations import WordSwapMaskedLM, WordSwapWordNet
from textattack.transformations.word_swaps import word_swap_wordnet
from torch import Tensor

from layerwise.errors import UserError
from layerwise.experiments.text.stock import STOP_WORDS
from layerwise.models.pretrained import load_pretrained, load_tokenizer
from layerwise.models.token_limits import USUAL_LIMIT, position_limit
from layerwise.search.words.grammar import CLASS_OF, SamePartOfSpeech
from layerwise.search.words.lexicons import Neighbours, wordnet_reader
from layerwise.search.words.resources import Resources


class NeighbourTable(AbstractWordEmbedding):  # type: ignore[misc]
    """A word is its own index. Only a word's listed neighbours have a similarity to it."""

    def __init__(self, file: Path) -> None:
        self.rows = {row["word"]: row for row in Neighbours(file, 0).table.to_pylist()}

    def __getitem__(self, index: str) -> None:
        raise UserError(
            "This recipe needs whole word vectors, and a lexicon holds only neighbours."
        )

    def word2index(self, word: str) -> str:
        return word

    def index2word(self, index: str) -> str:
        return index

    def nearest_neighbours(self, index: str, topn: int) -> list[str]:
        return [word for word in self.rows[index]["neighbors"][:topn] if utils.is_one_word(word)]

    def get_cos_sim(self, a: str, b: str) -> float:
        row = self.rows.get(a, {})
        return float(
            dict(zip(row["neighbors"], row["cosines"], strict=True)).get(b, 0)
            if "cosines" in row
            else 1
        )

    def get_mse_dist(self, a: str, b: str) -> float:
        return 2 - 2 * self.get_cos_sim(a, b)


def sentence_encoder(folder: Path) -> Any:
    model, tokenizer = (
        load_pretrained("AutoModel", folder, ("pooler",)).to(utils.device),
        load_tokenizer(folder),
    )
    longest = position_limit(model.config)

    @torch.no_grad()
    def encode(_constraint: Any, sentences: list[str]) -> Tensor:
        # TextAttack repeats the reference sentence for every candidate.
        rows = {sentence: row for row, sentence in enumerate(dict.fromkeys(sentences))}
        batch = tokenizer(
            list(rows), padding=True, truncation=True, max_length=longest, return_tensors="pt"
        )
        real = batch.to(utils.device)["attention_mask"].unsqueeze(-1)
        vectors: Tensor = (model(**batch)[0] * real).sum(1) / real.sum(1)
        return vectors[[rows[sentence] for sentence in sentences]].cpu()

    return encode


def word_classes(tagger: SamePartOfSpeech) -> Any:
    def class_of(_constraint: Any, before: list[str], word: str, after: list[str]) -> str | None:
        return CLASS_OF.get(tagger.tag(tuple(before), word, tuple(after)))

    return class_of


def install(resources: Resources) -> None:
    """Recipes build their own parts, so the parts' classes are what we change."""
    STOP_WORDS[:] = resources.stop_words
    if resources.lexicon and resources.is_wordnet:
        word_swap_wordnet.wordnet = wordnet_reader(resources.lexicon)
        WordSwapWordNet.__init__ = lambda self, language="eng": setattr(self, "language", language)
    elif resources.lexicon:
        table = NeighbourTable(resources.lexicon)
        WordEmbedding.counterfitted_GLOVE_embedding = staticmethod(lambda: table)
    if resources.tagger:
        tagger = SamePartOfSpeech(resources.tagger, str(resources.tagger_kind))
        part_of_speech.PartOfSpeech._get_pos = word_classes(tagger)
    if resources.sentence_encoder:
        UniversalSentenceEncoder.encode = sentence_encoder(resources.sentence_encoder)
    if resources.masked_lm:
        model = load_pretrained("AutoModelForMaskedLM", resources.masked_lm)
        WordSwapMaskedLM.__init__ = partialmethod(
            WordSwapMaskedLM.__init__,
            masked_language_model=model,
            tokenizer=load_tokenizer(resources.masked_lm),
            max_length=min(USUAL_LIMIT, position_limit(model.config)),
        )


def set_window_limit(constraints: list[Any], cosine: float) -> None:
    """A threshold over windows belongs to the encoder, so the study's replaces the recipe's."""
    for each in constraints:
        if isinstance(each, UniversalSentenceEncoder) and math.isfinite(each.window_size):
            each.threshold = 1 - math.acos(cosine) / math.pi if each.metric == "angular" else cosine
