"""The user's model and data as a study."""

import math
import shutil
from argparse import Namespace
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from layerwise.cli import workspace
from layerwise.errors import UserError
from layerwise.experiments.study import StudyPlan
from layerwise.experiments.text.plan import STANDARD, ClassifierRuns
from layerwise.jobs.gpus import visible_gpus
from layerwise.report.escaping import csv_text
from layerwise.report.summary import TIDY, Summary
from layerwise.report.terminal import terminal_text
from layerwise.runtime.files import atomically

NAME = "yours"
DATA = Path("data")
TABLE, PROFILE = "robustness", "layer_profile"
"""The targets of config/shared/own_targets.yaml."""


@dataclass
class Subject:
    arguments: Namespace
    rows: pd.DataFrame
    """`text` and `label`, by the row's number in the user's file."""
    settings: dict[str, Any]
    """The study so far, without its targets."""

    def plan(self) -> StudyPlan:
        return workspace.write_study(self.settings)

    def with_table(self, methods: list[str], attacks: list[str], **more: Any) -> dict[str, Any]:
        table = {"classifiers": self.classifiers(), "methods": methods, "attacks": attacks, **more}
        return self.settings | {"targets": {TABLE: table, PROFILE: None}}

    def classifiers(self) -> list[str]:
        """The command's own, and then any that `--settings` adds."""
        known = self.plan().study.text.classifiers
        if len({(each.model, each.dataset) for each in known.values()}) < len(known):
            raise UserError("Two classifiers have one `model` and `dataset`. Rename a `model`.")
        return [*dict.fromkeys([NAME, *known])]

    def describe_data(self, **layout: Any) -> None:
        (dataset,) = self.settings["text"]["datasets"].values()
        dataset |= layout

    def attack(self, examples: int) -> None:
        """Cuts the attacked texts into enough shards to keep the machine busy."""
        shard = 500 if visible_gpus() else min(math.ceil(examples / 2), 50)
        self.settings["text"] |= {"examples": examples, "shard_size": shard}

    def holds_split(self, split: str, rows: pd.DataFrame) -> bool:
        file = DATA / f"{split}.parquet"
        return file.exists() and bool(pd.read_parquet(file).equals(_numbered(rows)))

    def write_split(self, split: str, rows: pd.DataFrame) -> None:
        """The same rows keep their bytes, whichever version of pyarrow wrote them."""
        if not self.holds_split(split, rows):
            with atomically(DATA / f"{split}.parquet") as partial:
                _numbered(rows).to_parquet(partial)

    def available_attacks(self) -> list[str]:
        """Those asked for, or else all whose resources can be fetched."""
        plan = self.plan()
        wanted = self.arguments.attacks or list(plan.study.text.attacks)
        settings = self.with_table(["Standard"], wanted)
        plan = workspace.write_study(settings)
        # A mistake in the user's settings shows before any long job.
        plan.report()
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
            plan,
            sorted({each for folders in needs.values() for each in folders}),
            optional=not self.arguments.attacks,
        )
        # A plan remembers what was done when it first looked.
        fetched = workspace.write_study(settings).runs
        found = [name for name in wanted if all(fetched[each].is_done for each in needs[name])]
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
        workspace.build(plan, ["all"])
        pages = {target: Summary.load(folder) for target, folder in plan.pages.items()}
        with atomically(Path(f"{self.arguments.command}.csv")) as partial:
            partial.write_text(csv_text(pages[TABLE].numbers[TIDY]), encoding="utf-8")
        with atomically(Path("report.html")) as partial:
            shutil.copyfile(plan.results / "report.html", partial)
        print(terminal_text(pages[TABLE], pages.get(PROFILE)))
        print(f"The report is in {Path('report.html').resolve()}")
        return pages[TABLE]


def _numbered(rows: pd.DataFrame) -> pd.DataFrame:
    return rows.rename_axis("source_row").reset_index()
