"""Jobs that download."""

from layerwise.settings.base import Settings
from layerwise.settings.sources import DataSource, Download, ModelSource, StopWords


class FetchDataset(Settings):
    source: DataSource
    splits: list[str]
    mirrored: str | None = None
    """The hub id that `source.path` stands in for."""


class FetchModel(Settings):
    source: ModelSource


class FetchFile(Settings):
    download: Download


class FetchStopWords(Settings):
    source: StopWords


class CheckEnvironment(Settings):
    imports: list[str]
