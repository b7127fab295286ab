"""The parts that recipes are assembled from, each loaded when a recipe first asks for it."""

from dataclasses import replace
from functools import cached_property
from pathlib import Path

import torch

from layerwise.errors import required
from layerwise.models.text import MaskedLM, MeanEncoder
from layerwise.runtime.plugins import load_entry
from layerwise.search.words.calibration import window_cosine
from layerwise.search.words.lexicons import CANDIDATES, Neighbours, WordNet, open_lexicon
from layerwise.search.words.recipe import Recipe
from layerwise.search.words.resources import Resources
from layerwise.search.words.similarity import Cosines, WindowSimilarity
from layerwise.settings.attacks import WordAttackSettings

QUERIES_PER_WORD = 50


class Kit:
    def __init__(
        self,
        attack: WordAttackSettings,
        resources: Resources,
        max_changed: float,
        device: torch.device,
        dtype: torch.dtype,
    ) -> None:
        self.attack, self.resources, self.max_changed = attack, resources, max_changed
        self.device, self.dtype = device, dtype
        self.stock = attack.family == "textattack"

    def recipe(self) -> Recipe:
        """The attack's own recipe, within the limits that TextDefender puts on all of them."""
        recipe: Recipe = load_entry(self.attack.entry)(self.attack, self)
        recipe = replace(recipe, stop_words=recipe.stop_words | self.resources.stop_words)
        if self.stock:
            return recipe
        has_window = any(isinstance(each, WindowSimilarity) for each in recipe.constraints)
        return replace(
            recipe,
            constraints=[*([] if has_window else [self.window()]), *recipe.constraints],
            max_changed=min(recipe.max_changed, self.max_changed),
            queries_per_word=QUERIES_PER_WORD,
            ranks_stop_words=True,
        )

    def folder(self, role: str) -> Path:
        return Path(required(getattr(self.resources, role), f"uses: [{role}]", "the attack"))

    def lexicon(self, min_cosine: float | None = None) -> Neighbours | WordNet:
        limit = self.attack.candidates or (None if self.stock else CANDIDATES)
        return open_lexicon(self.resources, limit, min_cosine)

    @cached_property
    def cosines(self) -> Cosines:
        encoder = MeanEncoder(self.folder("sentence_encoder")).to(self.device)
        return Cosines(encoder.frozen(self.dtype))

    def window(self) -> WindowSimilarity:
        return WindowSimilarity(self.cosines, window_cosine(self.attack, self.resources))

    def masked_lm(self) -> MaskedLM:
        return MaskedLM(self.folder("masked_lm")).to(self.device).frozen(self.dtype)
