"""Models from the hub or a folder, without code and with safetensors weights."""

import json
import shutil
from collections.abc import Callable, Collection
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

from huggingface_hub import constants, try_to_load_from_cache

from layerwise.data.fetch.faults import patiently
from layerwise.data.fetch.hub import hub_client, repository_info
from layerwise.data.fetch.pickles import SAFETENSORS, convert_pickles, index_of
from layerwise.data.fetch.staging import staging_for
from layerwise.errors import UserError
from layerwise.jobs.records import RECORD
from layerwise.settings.sources import ModelSource

CONFIG = "config.json"
PICKLE = "pytorch_model.bin"
SETTINGS_FILES = ["*.json", "*.txt", "*.model", "*.jinja"]
INPUT_READERS = ["tokenizer.json", "vocab.*", "*.model", "preprocessor_config.json"]

Files = dict[str, Path]
"""Where each of a model's files lies, by its name."""


def fetch_model(
    source: ModelSource, folder: Path, checkpoints: Path | None = None
) -> dict[str, Any]:
    """Returns what identifies the copy that was read. Unfinished work waits in `checkpoints`."""
    what = f"the model '{source.hub or source.path}'"
    with staging_for(source, checkpoints or folder.parent) as staging:
        if source.path:
            identity, files = {"path": str(source.path)}, _from_folder(source, source.path)
        else:
            revision, files = _from_hub(source, what, staging)
            identity = {"revision": revision}
        patiently(what, lambda: _store(files, folder, staging))
    return identity


def _from_folder(source: ModelSource, origin: Path) -> Files:
    names = [file.name for file in origin.glob("*") if file.is_file()]
    return _needed(source, names, origin.joinpath)


def _from_hub(source: ModelSource, what: str, staging: Path) -> tuple[str, Files]:
    hub, own_cache = str(source.hub), constants.HF_HUB_CACHE

    def cached(name: str, revision: str | None) -> Path | None:
        found = try_to_load_from_cache(hub, name, own_cache, revision)
        return Path(found) if isinstance(found, str) else None

    with hub_client(staging) as api:
        try:
            info = patiently(what, lambda: repository_info(api, "model", hub, source.revision))
        except UserError:
            config = patiently(what, lambda: cached(CONFIG, source.revision))
            if config and (files := _whole_copy(source, config.parent)):
                return config.parent.name, files
            raise

        def get(name: str) -> Path:
            place = {"revision": info.sha, "local_dir": staging / info.sha}
            return cached(name, info.sha) or Path(
                patiently(what, lambda: api.hf_hub_download(hub, name, **place))
            )

        names = [file.rfilename for file in info.siblings if "/" not in file.rfilename]
        return info.sha, _needed(source, names, get)


def _whole_copy(source: ModelSource, snapshot: Path) -> Files | None:
    """The user's cache holds only the files that some program has asked for."""
    try:
        files = _from_folder(source, snapshot)
    except UserError:
        return None
    return files if any(_matches(name, INPUT_READERS) for name in files) else None


def _needed(source: ModelSource, names: Collection[str], get: Callable[[str], Path]) -> Files:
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
    settings = [
        name
        for name in names
        if _matches(name, SETTINGS_FILES) and not _matches(name, [RECORD, "*.index.*"])
    ]
    return {name: get(name) for name in settings + weights}


def _matches(name: str, patterns: list[str]) -> bool:
    return any(fnmatch(name, pattern) for pattern in patterns)


def _store(files: Files, folder: Path, staging: Path) -> None:
    safe = {name for name in files if _matches(name, [*SETTINGS_FILES, "*.safetensors"])}
    if pickles := [file for name, file in files.items() if name not in safe]:
        convert_pickles(pickles, folder)
    ours = {name for name in safe if files[name].is_relative_to(staging)}
    for name in safe - ours:
        shutil.copyfile(files[name], folder / name)
    # Last, so that a failure above loses no download.
    for name in ours:
        shutil.move(files[name], folder / name)
