"""A job's result must come from the very inputs that name it, and must have read its options."""

import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from layerwise.errors import UserError
from layerwise.jobs.content import Stamp, digest_of, stamp_of
from layerwise.jobs.own_files import content_of
from layerwise.jobs.records import is_intact
from layerwise.locations import RESOURCES
from layerwise.runtime.plugins import load_entry
from layerwise.settings.base import Plugin

AGAIN = "Run the workflow again. A path that a plug-in writes to must not be among its `options`."


def require_intact(runs: list[Path]) -> None:
    for folder in (folder for folder in runs if not is_intact(folder)):
        remedy = "`layerwise fetch` where there is a network"
        remedy = remedy if folder.is_relative_to(RESOURCES) else "the workflow again"
        raise UserError(f"{folder} is missing or damaged. Run {remedy}.")


def _stamps(files: list[Path]) -> dict[Path, Stamp | None]:
    return {file.resolve(): stamp_of(file) if file.exists() else None for file in files}


@contextmanager
def unchanged(
    files: dict[str, Path], content: str, plugins: list[Plugin], saved: Path
) -> Iterator[None]:
    """Fails if the user's files are not as planned, or are written to before they are read.

    Even an edit that is undone counts. Modules that are loaded already may be edited freely.
    """
    stamps = _stamps([*files.values()])
    if files and content_of(files) != content:
        listed = _listed([*files.values()])
        raise UserError(f"{listed} changed after this job was planned. {AGAIN}")

    def require_same() -> None:
        if written := [
            file for file, stamp in _stamps([*stamps]).items() if stamp != stamps.get(file)
        ]:
            shutil.rmtree(saved, ignore_errors=True)
            raise UserError(f"{_listed(written)} changed while this job ran. {AGAIN}")

    # A cached module is trusted by its date and size, which an undone edit can restore.
    before = sys.dont_write_bytecode
    sys.dont_write_bytecode = before or bool(plugins)
    try:
        for plugin in plugins:
            load_entry(plugin.entry)
        require_same()
        for module in list(sys.modules.values()) if plugins else []:
            if isinstance(file := getattr(module, "__dict__", {}).get("__file__"), str):
                stamps.pop(Path(file), None)
        yield
    finally:
        sys.dont_write_bytecode = before
        require_same()


def _listed(files: list[Path]) -> str:
    return f"{files[0]}" + " or a file that goes with it" * (len(files) > 1)


class Options(dict[str, Any]):
    """Notes in `folder` which keys are read, since a resumed job may not read them again."""

    def __init__(self, given: dict[str, Any], folder: Path) -> None:
        super().__init__(given)
        self.folder, self.read = folder / digest_of(given)[:16], set[str]()

    def _note(self, *keys: str) -> None:
        for key in (key for key in keys if key not in self.read):
            self.read.add(key)
            self.folder.mkdir(parents=True, exist_ok=True)
            (self.folder / digest_of(key)[:16]).touch()

    def unread(self) -> list[str]:
        return [
            key for key in super().__iter__() if not (self.folder / digest_of(key)[:16]).exists()
        ]

    def __getitem__(self, key: str) -> Any:
        self._note(key)
        return super().__getitem__(key)

    def get(self, key: str, default: Any = None) -> Any:
        return self[key] if key in self else default  # noqa: SIM401

    def pop(self, key: str, *default: Any) -> Any:
        self._note(key)
        return super().pop(key, *default)

    def __contains__(self, key: object) -> bool:
        self._note(str(key))
        return super().__contains__(key)

    def __iter__(self) -> Iterator[str]:
        """Also makes `**options` and `dict(options)` ask for each key."""
        self._note(*super().__iter__())
        return super().__iter__()

    def items(self) -> Any:
        self._note(*self)
        return super().items()

    def values(self) -> Any:
        self._note(*self)
        return super().values()

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (dict(self),)


@contextmanager
def every_option_read(plugins: list[Plugin], folder: Path) -> Iterator[None]:
    watched = [Options(plugin.options, folder) for plugin in plugins]
    for plugin, options in zip(plugins, watched, strict=True):
        vars(plugin)["options"] = options
    yield
    for plugin, options in zip(plugins, watched, strict=True):
        if unread := options.unread():
            raise UserError(
                f"{plugin.function} never read its option '{unread[0]}'. Correct or remove it."
            )
