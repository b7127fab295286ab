"""How many tokens a model reads, from its configuration alone."""

import json
from pathlib import Path
from types import SimpleNamespace
from typing import Any

USUAL_LIMIT = 512
_COUNT_FROM_PADDING = ("roberta", "xlm-roberta", "camembert")
_COUNT_FROM_ZERO = ("bert", "distilbert")


def _stated_positions(config: Any) -> int:
    """Models with relative positions state none, or -1."""
    return max(
        getattr(config, "max_position_embeddings", 0) or getattr(config, "n_positions", 0), 0
    )


def first_position(config: Any) -> int:
    counts_from_padding = getattr(config, "model_type", None) in _COUNT_FROM_PADDING
    return getattr(config, "pad_token_id", 1) + 1 if counts_from_padding else 0


def position_limit(config: Any) -> int:
    stated = _stated_positions(config)
    return stated - first_position(config) if stated else USUAL_LIMIT


def default_max_tokens(folder: Path) -> int:
    """A limit that is safe for the model in `folder`, whatever its family."""
    config = SimpleNamespace(**json.loads((folder / "config.json").read_bytes()))
    file = folder / "tokenizer_config.json"
    saved = json.loads(file.read_bytes()).get("model_max_length") if file.exists() else None
    is_known = getattr(config, "model_type", None) in _COUNT_FROM_ZERO + _COUNT_FROM_PADDING
    # Several other families reserve two positions, as RoBERTa does.
    margin = 2 if _stated_positions(config) and not is_known else 0
    return int(min(USUAL_LIMIT, position_limit(config) - margin, saved or USUAL_LIMIT))
