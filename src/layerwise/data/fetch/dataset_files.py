"""Which of the user's files a data set's split is read from."""

import re
from pathlib import Path

from layerwise.errors import MissingInputError, UserError, require_known
from layerwise.runtime.files import files_under
from layerwise.settings.sources import DataSource

IMAGE_SUFFIXES = {".png", ".jpg", ".jpeg", ".bmp", ".webp", ".tif", ".tiff", ".gif"}


def split_files(source: DataSource, split: str) -> dict[str, Path]:
    """In the order that they are read, each under the part of its path that matters."""
    if source.path:
        return {str(number): file for number, file in enumerate(_shards(source.path, split))}
    if source.files:
        require_known("split", split, source.files)
        return {source.files[split].suffix.lower(): source.files[split]}
    if source.images:
        found = sorted((source.images / split).glob("[!.]*/[!.]*"))
        return {f"{f.parent.name}/{f.name}": f for f in found if f.suffix.lower() in IMAGE_SUFFIXES}
    return {}


def _shards(origin: Path, split: str) -> list[Path]:
    shard_name = re.compile(rf"{re.escape(split)}(-\d+-of-\d+.*)?\.parquet")
    shards = [file for file in files_under(origin) if shard_name.fullmatch(file.name)]
    if not shards:
        raise MissingInputError(f"{origin} has no {split}.parquet. Add it, or name another split.")
    if len({shard.parent for shard in shards}) > 1:
        raise UserError(f"Several folders in {origin} hold a '{split}' split. Name one of them.")
    return shards
