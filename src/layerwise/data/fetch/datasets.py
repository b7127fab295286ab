"""Data sets from the hub, a folder or a download, each split as one Parquet file."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd
import pyarrow.parquet as pq
lazy import datasets

from layerwise.data.fetch.dataset_files import split_files
from layerwise.data.fetch.downloads import download
from layerwise.data.fetch.faults import TRY_LATER, patiently
from layerwise.data.fetch.hub import hub_client, repository_info
from layerwise.data.fetch.parquet import batches_of
from layerwise.data.fetch.staging import staging_for
from layerwise.data.fetch.tables import read_table
from layerwise.errors import PassingError, UserError, require_known, required
from layerwise.settings.sources import DataSource, Download

OR_MIRROR = "A local copy serves too: --config data_mirror=FOLDER."


def fetch_dataset(
    source: DataSource, splits: list[str], folder: Path, checkpoints: Path | None = None
) -> dict[str, Any]:
    """Returns what identifies the copy that was read. Unfinished work waits in `checkpoints`."""
    with staging_for(source, checkpoints or folder.parent) as staging:
        if source.hub:
            return {"revision": _from_hub(source, splits, folder, staging)}
        return patiently("a data set", lambda: _from_files(source, splits, folder, staging))


def _from_files(
    source: DataSource, splits: list[str], folder: Path, staging: Path
) -> dict[str, Any]:
    if source.path:
        for split in splits:
            _copy_shards([*split_files(source, split).values()], folder / f"{split}.parquet")
        return {"path": str(source.path)}
    if source.files:
        for split in splits:
            require_known("split", split, source.files)
            read_table(source.files[split]).rename_axis("source_row").reset_index().to_parquet(
                folder / f"{split}.parquet"
            )
        return {split: str(source.files[split]) for split in splits}
    if source.images:
        return {"classes": _from_image_folder(source, splits, folder)}
    if source.lines:
        for split in splits:
            require_known("split", split, source.lines)
        return {
            split: _from_lines(source.lines[split], folder / f"{split}.parquet", staging)
            for split in splits
        }
    if splits != ["train"]:
        raise UserError("A downloaded CSV file is one `train` split: set `test_split: null`.")
    with TemporaryDirectory(dir=staging) as scratch:
        checksum = download(required(source.download, "download", "a data set"), Path(scratch))
        header = 0 if source.header else None
        rows = pd.read_csv(next(Path(scratch).iterdir()), header=header, keep_default_na=False)
    rows.rename(columns=str).to_parquet(folder / "train.parquet", index=False)
    return {"sha256": checksum}


def _from_image_folder(source: DataSource, splits: list[str], folder: Path) -> list[str]:
    """Returns the classes. Every split numbers them alike."""
    found = {split: [*split_files(source, split).values()] for split in splits}
    classes = sorted({file.parent.name for files in found.values() for file in files})
    for split, files in found.items():
        if not files:
            raise UserError(
                f"{source.images}/{split} has no images. Lay them out as {split}/CLASS/IMAGE.png."
            )
        images = [{"bytes": file.read_bytes(), "path": str(file)} for file in files]
        labels = [classes.index(file.parent.name) for file in files]
        pd.DataFrame({"img": images, "label": labels}).to_parquet(folder / f"{split}.parquet")
    return classes


def _from_lines(source: Download, destination: Path, staging: Path) -> str:
    with TemporaryDirectory(dir=staging) as scratch:
        checksum = download(source, Path(scratch))
        lines = next(Path(scratch).iterdir()).read_text(encoding="utf-8-sig").splitlines()
    pd.DataFrame({"text": [line.strip() for line in lines if line.strip()]}).to_parquet(destination)
    return checksum


def _copy_shards(shards: list[Path], destination: Path) -> None:
    with pq.ParquetWriter(destination, pq.read_schema(shards[0]), compression="zstd") as writer:
        for shard in shards:
            for batch in batches_of(shard):
                writer.write_batch(batch)


def _from_hub(source: DataSource, splits: list[str], folder: Path, staging: Path) -> str:
    """Returns the revision."""
    hub, what = str(source.hub), f"the data set '{source.hub}'"

    def load() -> str:
        with hub_client(staging / "hub") as api:
            info = repository_info(api, "dataset", hub, source.revision)
            if info.gated:
                api.auth_check(hub, repo_type="dataset")
            place = {"data_dir": source.data_dir, "cache_dir": str(staging / "tables")}
            for split in splits:
                rows = datasets.load_dataset(
                    hub, source.subset, revision=info.sha, split=split, **place
                )
                rows.to_parquet(folder / f"{split}.parquet")
        return str(info.sha)

    try:
        return patiently(what, load)
    except UserError as error:
        raise type(error)(f"{error} {OR_MIRROR}") from error
    except Exception as error:
        cause = f"{type(error).__name__}: {error}".strip().splitlines()[0]
        # `datasets` raises this one, without its cause, if the network fails midway.
        if isinstance(error, ConnectionError):
            raise PassingError(f"Cannot fetch {what} ({cause}). {TRY_LATER}") from error
        raise UserError(
            f"Cannot read {what} ({cause}). Check its `subset`, `data_dir` and splits. {OR_MIRROR}"
        ) from error
