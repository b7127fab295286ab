"""TextAttack as a second engine. It runs in an environment of its own."""

import os
from pathlib import Path
from types import SimpleNamespace

import nltk

# On import, TextAttack downloads NLTK's data unless this file exists, and reads its stop words.
_CACHE = Path(".snakemake/textattack").absolute()
_CACHE.mkdir(parents=True, exist_ok=True)
(_CACHE / "post_install_check_3").touch()
os.environ["TA_CACHE_DIR"] = str(_CACHE)

STOP_WORDS: list[str] = []
"""Filled from the study before a recipe is built."""
nltk.corpus.stopwords = SimpleNamespace(words=lambda _language: STOP_WORDS)
