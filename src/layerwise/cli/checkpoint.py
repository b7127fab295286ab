"""What a command needs to know of the user's model, read without loading it."""

import json
import math
from pathlib import Path

from layerwise.errors import UserError

MOST_TOKENS = 512


def classes_of(model: Path, given: list[str] | None) -> list[str]:
    config = json.loads((model / "config.json").read_bytes())
    unnamed = {str(n): f"LABEL_{n}" for n in range(config.get("num_labels", 2))}
    names = config.get("id2label") or unnamed
    if len(names) < 2 or config.get("problem_type") not in (None, "single_label_classification"):
        raise UserError("The model must choose one of two or more classes.")
    if given and len(given) != len(names):
        raise UserError(
            f"--labels names {len(given)} classes, and the model has {len(names)} outputs."
        )
    return given or [str(names[key]) for key in sorted(names, key=int)]


def token_limit(model: Path) -> int:
    config = json.loads((model / "config.json").read_bytes())
    file = model / "tokenizer_config.json"
    tokenizer = json.loads(file.read_bytes()) if file.exists() else {}
    # Several families reserve two positions.
    reserved = 0 if config.get("model_type") in ("bert", "distilbert") else 2
    given = config.get("max_position_embeddings") or config.get("n_positions", 0)
    positions = given - reserved if given > 0 else math.inf
    return int(min(MOST_TOKENS, positions, tokenizer.get("model_max_length") or math.inf))
