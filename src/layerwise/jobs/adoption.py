"""Finding finished runs that lie outside the store: those of format 1, and copies.

Format 1 kept each run in its study's folder, named by a digest of its spec with that study's paths.
"""

import hashlib
import re
import shutil
from datetime import datetime
from functools import cache
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from layerwise.jobs.own_files import plugin_files
from layerwise.jobs.records import RECORD, is_intact, read_record
from layerwise.jobs.steps import Step
from layerwise.jobs.store import link
from layerwise.locations import RESOURCES, RESULTS
from layerwise.settings.base import Pluggable, Plugin
from layerwise.settings.decoders import Lora
from layerwise.settings.sources import DataSource
lazy from layerwise.jobs.runs import Run


class Adoption:
    def __init__(self, study: str) -> None:
        homes = [
            *sorted(RESULTS.glob("*/runs"), key=lambda home: home.parent.name != study),
            RESOURCES,
        ]
        self.real = {
            folder
            for home in homes
            for folder in home.glob("[!_]*/*-??????????")
            if not folder.is_symlink() and (folder / RECORD).exists()
        }
        self.homes = [home for home in homes if any(each.parents[1] == home for each in self.real)]
        self.old_folder, self.holds = cache(self._old_folder), cache(self._holds)

    def find(self, run: Run) -> Path | None:
        for home in self.homes:
            if (home == RESOURCES) != run.online:
                continue
            # A link that some program copied as a folder.
            if (copy := home / run.rule / run.name) in self.real and is_intact(copy):
                return copy
            old = self.old_folder(run, home)
            if old in self.real and is_intact(old) and self.holds(run, home):
                return old
        return None

    def _old_folder(self, run: Run, home: Path) -> Path:
        def as_it_was(value: Any) -> Any:
            if isinstance(value, Lora) and value.micro_batch == 4:
                # The default of format 1, which left defaults out of a name.
                return value.model_copy(update={"micro_batch": None})
            if isinstance(value, BaseModel):
                return value.model_copy(update=as_it_was(vars(value)))
            if isinstance(value, dict):
                return {name: as_it_was(each) for name, each in value.items()}
            if isinstance(value, list):
                return [as_it_was(each) for each in value]
            is_run = isinstance(value, Path) and value in run.plan.runs
            return self.old_folder(run.plan.runs[value], home) if is_run else value

        def named(spec: BaseModel) -> Path:
            digest = hashlib.sha256(
                spec.model_dump_json(exclude_defaults=True).encode()
            ).hexdigest()
            name = f"{re.sub(r'[^A-Za-z0-9_.-]+', '_', run.about)[:90]}-{digest[:10]}"
            return (RESOURCES if run.online else home) / run.rule / name

        spec = as_it_was(run.spec)
        source = getattr(spec, "source", None)
        if isinstance(source, DataSource) and source.lines and not named(spec).exists():
            # The paper's files of lines had no checksums yet.
            lines = {
                split: each.model_copy(update={"sha256": None})
                for split, each in source.lines.items()
            }
            spec = spec.model_copy(update={"source": source.model_copy(update={"lines": lines})})
        return named(spec)

    def _holds(self, run: Run, home: Path) -> bool:
        """Whether what format 1 made under the run's old name, deleted or not, is this very run."""
        spec, old = run.spec, self.old_folder(run, home)
        if not isinstance(spec, Step) or run.edits:
            return False
        if spec.version > 1 or any(each.version > 1 for each in run.settings_of(Pluggable)):
            return False
        # Format 1 standardised DeiT's pixels wrongly.
        if run.rule == "train_probe" and run.about.startswith("deit-"):
            return False
        if old.is_symlink():
            return old.resolve() == run.folder.resolve()
        if not all(self.holds(each, home) for each in run.upstream):
            return False
        if not is_intact(old):
            return not run.files
        earlier = (self.old_folder(each, home) for each in run.upstream)
        if any(is_intact(each) and _finished(each) > _finished(old) for each in earlier):
            return False
        return not any(_edited_since(each, old) for each in run.settings_of(Plugin)) and spec.made(
            old
        )


def _finished(folder: Path) -> float:
    return datetime.fromisoformat(read_record(folder)["finished"]).timestamp()


def _edited_since(plugin: Plugin, folder: Path) -> bool:
    """Format 1 kept no digest of a plug-in alone. Dates tell, unless a copy has reset them."""
    if abs((folder / RECORD).stat().st_mtime - _finished(folder)) > 2:
        return False
    return any(
        file.stat().st_mtime > _finished(folder) for file in plugin_files(plugin).files.values()
    )


def adopt(old: Path, run: Path) -> None:
    """Its old path keeps working."""
    run.parent.mkdir(parents=True, exist_ok=True)
    partial = run.with_name(f".{run.name}")
    if old.stat().st_dev == run.parent.stat().st_dev:
        old.rename(run)
        link(old, run)
    else:
        shutil.copytree(old, partial, dirs_exist_ok=True)
        partial.rename(run)
