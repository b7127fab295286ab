"""Pickled weights as safetensors, converted in little memory."""

import json
import pickle
import zipfile
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

lazy import torch
lazy from safetensors.torch import save_file

from layerwise.data.fetch.old_pickles import repack
from layerwise.errors import UserError

SAFETENSORS = "model.safetensors"
SHARD_BYTES = 128 * 2**20


def index_of(weights: str) -> str:
    return f"{weights}.index.json"


def convert_pickles(pickles: list[Path], folder: Path) -> None:
    shards: list[list[str]] = []
    for file in pickles:
        try:
            for weights in _small_parts(file, folder):
                save_file(weights, folder / f"{len(shards)}.part", metadata={"format": "pt"})
                shards.append(list(weights))
                weights.clear()
        except pickle.UnpicklingError as error:
            raise UserError(
                f"{file} holds more than weights, or is damaged. Use a copy with safetensors."
            ) from error
    if len(shards) == 1:
        (folder / "0.part").rename(folder / SAFETENSORS)
        return
    shard_of: dict[str, str] = {}
    for number, keys in enumerate(shards):
        name = f"model-{number + 1:05}-of-{len(shards):05}.safetensors"
        (folder / f"{number}.part").rename(folder / name)
        shard_of |= dict.fromkeys(keys, name)
    index = json.dumps({"metadata": {}, "weight_map": shard_of})
    (folder / index_of(SAFETENSORS)).write_text(index, encoding="utf-8")


def _small_parts(file: Path, folder: Path) -> Iterator[dict[str, torch.Tensor]]:
    with TemporaryDirectory(dir=folder) as scratch:
        if not zipfile.is_zipfile(file):
            repack(file, repacked := Path(scratch, file.name))
            file = repacked
        for keys in _grouped({key: tensor.nbytes for key, tensor in _mapped(file).items()}):
            yield _copies(file, keys)


def _copies(file: Path, keys: list[str]) -> dict[str, torch.Tensor]:
    """Mapped anew, since pages that were read count as memory until their mapping ends."""
    weights = _mapped(file)
    # safetensors refuses tied weights.
    return {key: weights[key].clone(memory_format=torch.contiguous_format) for key in keys}


def _grouped(sizes: dict[str, int]) -> list[list[str]]:
    groups: list[list[str]] = []
    room = -1
    for key, size in sizes.items():
        if size > room:
            groups.append([])
            room = SHARD_BYTES
        groups[-1].append(key)
        room -= size
    return groups


def _mapped(file: Path) -> dict[str, torch.Tensor]:
    return dict(torch.load(file, map_location="cpu", weights_only=True, mmap=True))
