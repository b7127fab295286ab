"""The user's model and data as a study."""

import math
import os
import shutil
from argparse import Namespace
from pathlib import Path
from typing import Any

import pandas as pd

from layerwise.cli import workspace
from layerwise.cli.checkpoint import classes_of, token_limit
from layerwise.cli.hub_data import hub_table
from layerwise.cli.labelled import labelled_texts
from layerwise.data.fetch.tables import SUFFIXES, read_table
from layerwise.errors import UserError
from layerwise.experiments.downloads import plan as fetch
from layerwise.experiments.study import StudyPlan
from layerwise.experiments.text.plan import STANDARD, ClassifierRuns
from layerwise.jobs.gpus import visible_gpus
from layerwise.report.escaping import csv_text
from layerwise.report.summary import TIDY, Summary
from layerwise.report.terminal import terminal_text
from layerwise.runtime.files import atomically
from layerwise.settings.base import merged
from layerwise.settings.sources import ModelSource

NAME = "yours"
DATA = Path("data")


def _locate(given: str, kind: str) -> str:
    """An absolute path, or a hub id."""
    path = Path(given).expanduser()
    if path.exists():
        return str(path.resolve())
    is_file_name = kind == "data" and path.suffix.lower() in SUFFIXES
    if is_file_name or given.startswith(("/", ".", "~")) or given.count("/") > 1:
        raise UserError(f"The {kind} {given} does not exist.")
    return given


class Subject:
    """Claims the output folder, fetches the model and reads the data."""

    def __init__(self, arguments: Namespace) -> None:
        self.arguments, self.out = arguments, arguments.out.resolve()
        model, data = _locate(arguments.model, "model"), _locate(arguments.data, "data")
        if Path(data).is_dir() or Path(model).is_file():
            raise UserError("MODEL is a folder or a hub id, and DATA is a file or a hub id.")
        if self.out.is_relative_to(model):
            raise UserError("--out must lie outside the model's folder.")
        # A file is read first, so that a bad one costs no download and leaves no folder.
        table = read_table(Path(data), arguments.sheet) if Path(data).is_absolute() else None
        extends = [
            "shared/own_model",
            *([str(arguments.settings.resolve())] if arguments.settings else []),
        ]
        workspace.enter(self.out, {"command": arguments.command, "model": model, "data": data})

        origin = {"path": model} if Path(model).is_absolute() else {"hub": model}
        source = origin | {"pickled_weights": arguments.allow_pickle}
        self.settings: dict[str, Any] = {
            "extends": extends,
            "name": arguments.command,
            "compute": {"threads": _threads()},
        }
        folder = fetch.model(self.plan(), ModelSource.model_validate(source))
        classifier = {"model": Path(model).name, "dataset": Path(data).name, "checkpoint": source}
        self.dataset = classifier["dataset"]
        self.settings["text"] = {
            "classifiers": {NAME: classifier},
            "datasets": {
                self.dataset: {
                    "source": {"path": str(DATA)},
                    "labels": ["0", "1"],
                    "shortest_attacked": 1,
                }
            },
        }
        DATA.mkdir(exist_ok=True)
        workspace.write_study(self.with_table(["Standard"], ["pwws"]))
        workspace.build([folder])

        self.classes = classes_of(folder, arguments.labels)
        table = hub_table(data, arguments.split, self.classes) if table is None else table
        self.rows = labelled_texts(
            table, self.classes, arguments.text_column, arguments.label_column
        )
        classifier["checkpoint_labels"] = self.classes
        self.describe_data(
            labels=self.classes, max_tokens=arguments.max_tokens or token_limit(folder)
        )

    def plan(self, changes: dict[str, Any] | None = None) -> StudyPlan:
        return workspace.write_study(merged(self.settings, changes or {}))

    def with_table(self, methods: list[str], attacks: list[str], **more: Any) -> dict[str, Any]:
        table = {"classifiers": [NAME], "methods": methods, "attacks": attacks, **more}
        return merged(self.settings, {"targets": {"smaat_table1": table}})

    def describe_data(self, **layout: Any) -> None:
        self.settings["text"]["datasets"][self.dataset] |= layout

    def attack(self, examples: int) -> None:
        """Cuts the attacked texts into enough shards to keep the machine busy."""
        shard = 500 if visible_gpus() else min(math.ceil(examples / 2), 50)
        self.settings["text"] |= {"examples": examples, "shard_size": shard}

    def write_split(self, split: str, rows: pd.DataFrame) -> None:
        """An unchanged file keeps its date, so that nothing reruns."""
        file, numbered = DATA / f"{split}.parquet", rows.rename_axis("source_row").reset_index()
        if not file.exists() or not pd.read_parquet(file).equals(numbered):
            with atomically(file) as partial:
                numbered.to_parquet(partial)

    def available_attacks(self) -> list[str]:
        """Those asked for, or else all whose resources can be fetched."""
        plan = self.plan()
        wanted = self.arguments.attacks or list(plan.study.text.attacks)
        plan = workspace.write_study(self.with_table(["Standard"], wanted))
        runs = ClassifierRuns(plan, NAME, 0)
        needs = {
            name: [
                run.folder
                for run in plan.closure(runs.attacked(runs.trained(STANDARD), name))
                if run.online
            ]
            for name in wanted
        }
        workspace.build(
            sorted({each for folders in needs.values() for each in folders}),
            optional=not self.arguments.attacks,
        )
        found = [name for name in wanted if all(folder.exists() for folder in needs[name])]
        if not found:
            raise UserError(
                f"No attack's resources could be fetched. See {workspace.LOG.resolve()}."
            )
        note = f"Attacks: {', '.join(found)}."
        if missing := [name for name in wanted if name not in found]:
            note += f" Not run, because a download failed: {', '.join(missing)}."
        self.settings["scale"] = note
        print(note, flush=True)
        return found

    def publish(self, settings: dict[str, Any]) -> Summary:
        """Builds the report, and puts it and the table at the top of the folder."""
        plan = workspace.write_study(settings)
        workspace.build([plan.results / "report.html"])
        pages = {target: Summary.load(folder) for target, folder in plan.pages.items()}
        with atomically(Path(f"{self.arguments.command}.csv")) as partial:
            partial.write_text(csv_text(pages["smaat_table1"].numbers[TIDY]), encoding="utf-8")
        with atomically(Path("report.html")) as partial:
            shutil.copyfile(plan.results / "report.html", partial)
        print(terminal_text(pages))
        print(f"The report is in {self.out / 'report.html'}")
        return pages["smaat_table1"]


def _threads() -> int:
    return min(max(len(os.sched_getaffinity(0)) // 4, 1), 8)
