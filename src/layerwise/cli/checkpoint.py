"""What a command needs to know of the user's model, read without loading it."""

import json
from pathlib import Path

from layerwise.errors import UserError
from layerwise.models.token_limits import default_max_tokens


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
    return default_max_tokens(model)
