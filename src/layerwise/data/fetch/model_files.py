"""Which of a model's files loading reads."""

import json
from collections.abc import Callable, Collection
from fnmatch import fnmatch
from pathlib import Path

from layerwise.data.fetch.pickles import SAFETENSORS, index_of
from layerwise.errors import UserError
from layerwise.settings.sources import ModelSource

CONFIG = "config.json"
PICKLE = "pytorch_model.bin"
SETTINGS_FILES = [
    CONFIG,
    "generation_config.json",
    "*processor_config.json",
    "chat_template.*",
    "tokenizer*.json",
    "special_tokens_map.json",
    "added_tokens.json",
    "*vocab*.json",
    "*vocab*.txt",
    "merges.txt",
    "tekken.json",
    "*.model",
]
INPUT_READERS = ["tokenizer.json", "vocab.*", "*.model", "preprocessor_config.json"]

Files = dict[str, Path]
"""Where each of a model's files lies, by its name."""


def files_in_folder(source: ModelSource, origin: Path) -> Files:
    if not origin.is_dir():
        raise UserError(f"{origin} is no folder. Paths count from the working directory.")
    names = [file.name for file in origin.glob("*") if file.is_file()]
    return needed_files(source, names, origin.joinpath)


def needed_files(source: ModelSource, names: Collection[str], get: Callable[[str], Path]) -> Files:
    """Settings, and the one set of weights that `transformers` would load."""
    model = source.hub or source.path
    if CONFIG not in names:
        raise UserError(f"{model} has no {CONFIG}: it is no transformers model.")
    offered = [each for each in (SAFETENSORS, PICKLE) if each in names or index_of(each) in names]
    if not offered:
        raise UserError(f"{model} holds no weights: neither {SAFETENSORS} nor {PICKLE}.")
    if offered == [PICKLE] and not source.pickled_weights:
        raise UserError(
            f"{model} has no safetensors weights. If you trust its pickles, "
            "set `pickled_weights: true` on the model."
        )
    weights = offered[:1]
    if weights[0] not in names:
        index = index_of(weights[0])
        weights = sorted(set(json.loads(get(index).read_bytes())["weight_map"].values()))
        if missing := [name for name in weights if name not in names]:
            raise UserError(f"{model} lacks {missing[0]}, which {index} names. Use a whole copy.")
        if SAFETENSORS in offered:
            weights.append(index)
    settings = [name for name in names if matches(name, SETTINGS_FILES)]
    return {name: get(name) for name in settings + weights}


def matches(name: str, patterns: list[str]) -> bool:
    return any(fnmatch(name, pattern) for pattern in patterns)
