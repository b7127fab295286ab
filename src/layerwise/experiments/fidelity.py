"""Whether a study's models and data are the papers' own."""

import csv
from typing import Any

from layerwise.jobs.runs import Plan
from layerwise.report.steps import Row
from layerwise.settings.load import load_study
from layerwise.settings.study import Study

_NO_BEARING_ON_NUMBERS = {
    "name",
    "scale",
    "compute",
    "licences",
    "sizes_gib",
    "downloads",
    "targets",
}

type PapersTable = tuple[str, str]
"""The `paper` and the `table` of some rows of `published.csv`."""


class Fidelity:
    def __init__(self, plan: Plan) -> None:
        self.study = plan.study
        self.paper = load_study({"study": "paper"}, plan.root / "config")
        self.scale = self._scale()
        with (plan.root / "config" / "published.csv").open(encoding="utf-8", newline="") as file:
            self._printed = list(csv.DictReader(file))

    def row(self, model: str, dataset: str, method: str, table: PapersTable | None) -> Row:
        """With the values that `table` prints. Name it only for the paper's own model and data."""
        from_paper = {
            # One slide does not name its metric; we read it as robust accuracy.
            entry["metric"].replace("unstated", "robust_acc"): float(entry["value"])
            for entry in self._printed
            if (entry["paper"], entry["table"]) == table
            and entry["method"] == method
            and entry["model"] in (model, "unstated")
            and entry["dataset"] in (dataset, "unstated")
        }
        return Row(model=model, dataset=dataset, method=method, from_paper=from_paper)

    def _scale(self) -> str:
        """The note on every figure and table; empty only at the papers' own settings."""
        note = self.study.scale
        theirs, ours = (
            study.model_dump(exclude=_NO_BEARING_ON_NUMBERS) for study in (self.paper, self.study)
        )
        if not note and not _contains(ours, theirs):
            note = "Not the papers' settings."
        return f"{note} Data from a mirror." if self.study.data_mirror else note

    def classifier_row(self, name: str, method: str, table: PapersTable | None = None) -> Row:
        def identity(study: Study) -> object:
            each = study.text.classifiers.get(name)
            data = each and study.text.datasets[each.dataset].model_dump()
            return each and (each.checkpoint, each.pretrained, data)

        classifier = self.study.text.classifiers[name]
        own = identity(self.study) == identity(self.paper) and not self.study.data_mirror
        return self.row(classifier.model, classifier.dataset, method, table if own else None)

    def ensemble_row(self, name: str, method: str, table: PapersTable | None = None) -> Row:
        def identity(study: Study) -> object:
            each = study.ensembles.setups.get(name)
            return each and (each, study.ensembles.datasets[each.dataset])

        setup = self.study.ensembles.setups[name]
        own = identity(self.study) == identity(self.paper) and not self.study.data_mirror
        return self.row(setup.model, setup.dataset, method, table if own else None)


def _contains(ours: Any, theirs: Any) -> bool:
    """Further methods, data sets and seeds leave the papers' own rows as they are."""
    if isinstance(ours, dict) and isinstance(theirs, dict):
        return all(
            set(value) <= set(ours[key]) if key == "seeds" else _contains(ours[key], value)
            for key, value in theirs.items()
            if key in ours
        )
    return bool(ours == theirs)
