"""Steps that download, or that copy the user's own data and models."""

from abc import abstractmethod
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Self

from layerwise.data.fetch.copies import is_within
from layerwise.data.fetch.dataset_files import split_files
from layerwise.data.fetch.model_files import files_in_folder
from layerwise.jobs.steps import Step
from layerwise.locations import STATE
from layerwise.settings.sources import DataSource, Download, ModelSource, StopWords
lazy from layerwise.data.fetch.datasets import fetch_dataset
lazy from layerwise.data.fetch.models import fetch_model


class Fetch(Step):
    is_download = True


class FetchSource(Fetch):
    source: DataSource | ModelSource

    @abstractmethod
    def _copy_to(self, folder: Path) -> object: ...

    def made(self, folder: Path) -> bool:
        if not self.own_files():
            return True
        STATE.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=STATE) as scratch:
            (fresh := Path(scratch, "copy")).mkdir()
            self._copy_to(fresh)
            return is_within(fresh, folder)

    def at_revision(self, revision: str) -> Self:
        return self.model_copy(
            update={"source": self.source.model_copy(update={"revision": revision})}
        )


class FetchDataset(FetchSource):
    source: DataSource
    splits: list[str]
    mirrored: str | None = None
    """The hub id that `source.path` stands in for."""

    def naming_values(self) -> dict[str, Any]:
        return {"source": self.source, "splits": self.splits}

    def own_files(self) -> dict[str, Path]:
        return {
            f"{split}/{name}": file
            for split in self.splits
            for name, file in split_files(self.source, split).items()
        }

    def _copy_to(self, folder: Path) -> object:
        return fetch_dataset(self.source, self.splits, folder)


class FetchModel(FetchSource):
    source: ModelSource

    def own_files(self) -> dict[str, Path]:
        return files_in_folder(self.source, self.source.path) if self.source.path else {}

    def _copy_to(self, folder: Path) -> object:
        return fetch_model(self.source, folder)


class FetchFile(Fetch):
    download: Download


class FetchStopWords(Fetch):
    source: StopWords
