"""Models from the hub or a folder, without code and with safetensors weights."""

import shutil
from pathlib import Path
from typing import Any

from huggingface_hub import constants, try_to_load_from_cache

from layerwise.data.fetch.faults import patiently
from layerwise.data.fetch.hub import hub_client, repository_info
from layerwise.data.fetch.model_files import (
    CONFIG,
    INPUT_READERS,
    SETTINGS_FILES,
    Files,
    files_in_folder,
    matches,
    needed_files,
)
from layerwise.data.fetch.pickles import convert_pickles
from layerwise.data.fetch.staging import staging_for
from layerwise.errors import UserError
from layerwise.settings.sources import ModelSource


def fetch_model(
    source: ModelSource, folder: Path, checkpoints: Path | None = None
) -> dict[str, Any]:
    """Returns what identifies the copy that was read. Unfinished work waits in `checkpoints`."""
    what = f"the model '{source.hub or source.path}'"
    with staging_for(source, checkpoints or folder.parent) as staging:
        if source.path:
            identity, files = {"path": str(source.path)}, files_in_folder(source, source.path)
        else:
            revision, files = _from_hub(source, what, staging)
            identity = {"revision": revision}
        patiently(what, lambda: _store(files, folder, staging))
    return identity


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
        return info.sha, needed_files(source, names, get)


def _whole_copy(source: ModelSource, snapshot: Path) -> Files | None:
    """The user's cache holds only the files that some program has asked for."""
    try:
        files = files_in_folder(source, snapshot)
    except UserError:
        return None
    return files if any(matches(name, INPUT_READERS) for name in files) else None


def _store(files: Files, folder: Path, staging: Path) -> None:
    safe = {
        name for name in files if matches(name, [*SETTINGS_FILES, "*.safetensors", "*.index.json"])
    }
    if pickles := [file for name, file in files.items() if name not in safe]:
        convert_pickles(pickles, folder)
    ours = {name for name in safe if files[name].is_relative_to(staging)}
    for name in safe - ours:
        shutil.copyfile(files[name], folder / name)
    # Last, so that a failure above loses no download.
    for name in ours:
        shutil.move(files[name], folder / name)
