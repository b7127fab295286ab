"""A similarity threshold for whatever sentence encoder a study uses.

The papers' threshold belongs to their encoder. Ours is set by what it lets through: a stated share
of the swaps that put a word's nearest neighbour in its place, on held-out texts.
"""

import numpy as np
import pandas as pd

from layerwise.errors import UserError
from layerwise.search.engine import advance_together
from layerwise.search.words.draft import Draft
from layerwise.search.words.lexicons import Neighbours
from layerwise.search.words.resources import Resources
from layerwise.search.words.similarity import WINDOW, Cosines
from layerwise.settings.attacks import UsesResources

SWAPS = 400


def sample_cosines(texts: list[str], lexicon: Neighbours, cosines: Cosines) -> pd.DataFrame:
    """The window's cosine after a swap with the `nearest` neighbour, and with a `random` word."""
    generator, drafts = np.random.default_rng(0), [Draft(text) for text in texts[:2000]]
    drafts = [draft for draft in drafts if len(draft) >= WINDOW] or drafts
    places = [
        (each, at) for each in drafts for at, word in enumerate(each.words) if lexicon.of(word)
    ]
    if not places:
        raise UserError(
            "The lexicon knows no word of the validation texts, so no limit can be calibrated."
        )
    words, searches = list(lexicon.row_of), []
    for index in generator.permutation(len(places))[:SWAPS]:
        draft, at = places[index]
        swaps = lexicon.of(draft.words[at])[0], words[generator.integers(len(words))]
        searches += [cosines.admit(draft, draft, at, {word: 0.0}, WINDOW, -2) for word in swaps]
    found = [cosine for swaps in advance_together(searches) for cosine in swaps.values()]
    return pd.DataFrame({"nearest": found[::2], "random": found[1::2]})


def window_cosine(attack: UsesResources, resources: Resources) -> float:
    if resources.nearest_cosines is None:
        return -1.0 if attack.window_cosine is None else attack.window_cosine
    return float(resources.nearest_cosines.quantile(1 - attack.window_keeps))
