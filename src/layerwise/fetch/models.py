"""Models from the hub or a folder, without code and with safetensors weights."""

import json
import shutil
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

from huggingface_hub import snapshot_download
lazy import torch
lazy from safetensors.torch import save_file

from layerwise.errors import UserError
from layerwise.fetch.downloads import NEEDS_NETWORK
from layerwise.runtime.records import RECORD
from layerwise.settings.sources import ModelSource

SAFE_FILES = ["*.json", "*.txt", "*.model", "*.jinja", "model*.safetensors"]
PICKLES = "pytorch_model*.bin"


def fetch_model(source: ModelSource, folder: Path) -> dict[str, Any]:
    """Returns what identifies the copy that was read."""
    origin = source.path or _snapshot(source, SAFE_FILES)
    if not (origin / "config.json").is_file():
        raise UserError(f"{source.hub or origin} has no config.json: it is no transformers model.")
    for file in origin.iterdir():
        if file.name != RECORD and any(fnmatch(file.name, pattern) for pattern in SAFE_FILES):
            shutil.copyfile(file, folder / file.name)
    if not any(folder.glob("*.safetensors")):
        if not source.pickled_weights:
            raise UserError(
                f"{source.hub or origin} has no safetensors weights. If you trust its pickles, "
                "set `pickled_weights: true` on the model."
            )
        _convert(source.path or _snapshot(source, [PICKLES]), folder)
    return {"path": str(origin)} if source.path else {"revision": origin.name}


def _snapshot(source: ModelSource, patterns: list[str]) -> Path:
    try:
        snapshot = snapshot_download(
            str(source.hub),
            revision=source.revision,
            allow_patterns=patterns,
            ignore_patterns=["*/*"],
        )
    except Exception as error:
        raise UserError(
            f"Cannot fetch the model '{source.hub}' ({type(error).__name__}). Check its id and "
            f"your access to it, or give a folder as its `path`. {NEEDS_NETWORK}"
        ) from error
    return Path(snapshot)


def _convert(origin: Path, folder: Path) -> None:
    shards = sorted(origin.glob(PICKLES))
    shard_of: dict[str, str] = {}
    if not shards:
        raise UserError(f"{origin} holds no weights.")
    for shard in shards:
        name = shard.with_suffix(".safetensors").name.removeprefix("pytorch_")
        weights = torch.load(shard, map_location="cpu", weights_only=True)
        untied = {key: weights.pop(key).contiguous().clone() for key in list(weights)}
        save_file(untied, folder / name, metadata={"format": "pt"})
        shard_of |= dict.fromkeys(untied, name)
    if len(shards) > 1:
        index = json.dumps({"metadata": {}, "weight_map": shard_of})
        (folder / "model.safetensors.index.json").write_text(index, encoding="utf-8")
