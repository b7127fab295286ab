"""Data sets from the hub, a folder or a download, each split as one Parquet file."""

import re
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd
import pyarrow.parquet as pq
lazy import datasets
lazy from huggingface_hub import HfApi

from layerwise.errors import UserError, require_known
from layerwise.fetch.downloads import NEEDS_NETWORK, download
from layerwise.fetch.tables import read_table
from layerwise.settings.sources import DataSource, Download

IMAGE_SUFFIXES = {".png", ".jpg", ".jpeg", ".bmp", ".webp", ".tif", ".tiff", ".gif"}


def fetch_dataset(source: DataSource, splits: list[str], folder: Path) -> dict[str, Any]:
    """Returns what identifies the copy that was read."""
    if source.path:
        for split in splits:
            _copy_split(source.path, split, folder / f"{split}.parquet")
        return {"path": str(source.path)}
    if source.files:
        for split in splits:
            require_known("split", split, source.files)
            read_table(source.files[split]).rename_axis("source_row").reset_index().to_parquet(
                folder / f"{split}.parquet"
            )
        return {split: str(source.files[split]) for split in splits}
    if source.images:
        return {"classes": _from_image_folder(source.images, splits, folder)}
    if source.lines:
        for split in splits:
            require_known("split", split, source.lines)
        return {
            split: _from_lines(source.lines[split], folder / f"{split}.parquet") for split in splits
        }
    if source.download:
        if splits != ["train"]:
            raise UserError("A downloaded CSV file is one `train` split: set `test_split: null`.")
        with TemporaryDirectory(dir=folder) as scratch:
            checksum = download(source.download, Path(scratch))
            header = 0 if source.header else None
            rows = pd.read_csv(next(Path(scratch).iterdir()), header=header, keep_default_na=False)
        rows.rename(columns=str).to_parquet(folder / "train.parquet", index=False)
        return {"sha256": checksum}
    return _from_hub(source, splits, folder)


def _from_image_folder(origin: Path, splits: list[str], folder: Path) -> list[str]:
    """Returns the classes. Every split numbers them alike."""
    found = {
        split: sorted(
            file
            for file in (origin / split).glob("[!.]*/[!.]*")
            if file.suffix.lower() in IMAGE_SUFFIXES
        )
        for split in splits
    }
    classes = sorted({file.parent.name for files in found.values() for file in files})
    for split, files in found.items():
        if not files:
            raise UserError(
                f"{origin / split} has no images. Lay them out as {split}/CLASS/IMAGE.png."
            )
        images = [{"bytes": file.read_bytes(), "path": str(file)} for file in files]
        labels = [classes.index(file.parent.name) for file in files]
        pd.DataFrame({"img": images, "label": labels}).to_parquet(folder / f"{split}.parquet")
    return classes


def _from_lines(source: Download, destination: Path) -> str:
    with TemporaryDirectory(dir=destination.parent) as scratch:
        checksum = download(source, Path(scratch))
        lines = next(Path(scratch).iterdir()).read_text(encoding="utf-8-sig").splitlines()
    pd.DataFrame({"text": [line.strip() for line in lines if line.strip()]}).to_parquet(destination)
    return checksum


def _copy_split(origin: Path, split: str, destination: Path) -> None:
    shard_name = re.compile(rf"{re.escape(split)}(-\d+-of-\d+.*)?")
    shards = sorted(file for file in origin.rglob("*.parquet") if shard_name.fullmatch(file.stem))
    if not shards:
        raise UserError(f"{origin} has no {split}.parquet. Add it, or name another split.")
    if len({shard.parent for shard in shards}) > 1:
        raise UserError(f"Several folders in {origin} hold a '{split}' split. Name one of them.")
    with pq.ParquetWriter(destination, pq.read_schema(shards[0]), compression="zstd") as writer:
        for shard in shards:
            for batch in pq.ParquetFile(shard).iter_batches():
                writer.write_batch(batch)


def _from_hub(source: DataSource, splits: list[str], folder: Path) -> dict[str, Any]:
    try:
        revision = HfApi().dataset_info(str(source.hub), revision=source.revision, timeout=20).sha
        for split in splits:
            rows = datasets.load_dataset(
                source.hub, source.subset, revision=revision, split=split, data_dir=source.data_dir
            )
            rows.to_parquet(folder / f"{split}.parquet")
    except Exception as error:
        raise UserError(
            f"Cannot fetch the data set '{source.hub}' ({_first_line(error)}). Check its id and "
            f"your access to it, or pass a local copy: --config data_mirror=FOLDER. {NEEDS_NETWORK}"
        ) from error
    return {"revision": revision}


def _first_line(error: Exception) -> str:
    return f"{type(error).__name__}: {error}".strip().splitlines()[0]
