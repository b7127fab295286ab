"""The model and the data that a command is given: found, fetched and read."""

import os
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from layerwise.cli import workspace
from layerwise.cli.checkpoint import classes_of, token_limit
from layerwise.cli.hub_data import hub_table
from layerwise.cli.labelled import labelled_texts
from layerwise.cli.subject import DATA, NAME, Subject
from layerwise.data.fetch.tables import SUFFIXES, read_table
from layerwise.errors import UserError


@contextmanager
def opened(arguments: Namespace) -> Iterator[Subject]:
    """Works in `--out`, which is claimed only once the model and the data have been read."""
    out = arguments.out.resolve()
    model, data = _locate(arguments.model, "model"), _locate(arguments.data, "data")
    if Path(data).is_dir() or Path(model).is_file():
        raise UserError("MODEL is a folder or a hub id, and DATA is a file or a hub id.")
    if out.is_relative_to(model):
        raise UserError("--out must lie outside the model's folder.")
    # A file is read first, so that a bad one costs no download and leaves no folder.
    table = read_table(Path(data), arguments.sheet) if Path(data).is_absolute() else None
    origin = "path" if Path(model).is_absolute() else "hub"
    source = {origin: model, "pickled_weights": arguments.allow_pickle}
    own = [str(arguments.settings.resolve())] if arguments.settings else []
    settings: dict[str, Any] = {
        "extends": ["shared/own_model", "shared/own_targets", *own],
        "name": arguments.command,
        "compute": {"threads": min(max((os.process_cpu_count() or 1) // 4, 1), 8)},
    }
    identity = {"command": arguments.command, "model": model, "data": data}
    with workspace.entered(out, identity):
        folder = _fetched(settings, "models", source)
        classes = classes_of(folder, arguments.labels)
        if table is None:
            table = hub_table(_hub_file(settings, data, arguments.split), data, classes)
        rows = labelled_texts(table, classes, arguments.text_column, arguments.label_column)
        workspace.claim(identity)
        dataset = Path(data).name
        classifier = {
            "model": Path(model).name,
            "dataset": dataset,
            "checkpoint": source,
            "checkpoint_labels": classes,
        }
        layout = {
            "source": {"path": str(DATA)},
            "labels": classes,
            "shortest_attacked": 1,
            "max_tokens": arguments.max_tokens or token_limit(folder),
        }
        settings["text"] = {"classifiers": {NAME: classifier}, "datasets": {dataset: layout}}
        yield Subject(arguments, rows, settings)


def _locate(given: str, kind: str) -> str:
    """An absolute path, or a hub id."""
    path = Path(given).expanduser()
    if path.exists():
        return str(path.resolve())
    is_file_name = kind == "data" and path.suffix.lower() in SUFFIXES
    if is_file_name or given.startswith(("/", ".", "~")) or given.count("/") > 1:
        raise UserError(f"The {kind} {given} does not exist.")
    return given


def _fetched(settings: dict[str, Any], kind: str, download: dict[str, Any]) -> Path:
    """Adds one download to the study, and returns its folder."""
    settings.setdefault("downloads", {})[kind] = [download]
    # The user's settings may speak of the classifier, which cannot be described yet.
    plan = workspace.write_study(settings | {"text": None, "targets": None})
    workspace.build(plan, plan.extra_downloads[kind])
    return plan.extra_downloads[kind][0]


def _hub_file(settings: dict[str, Any], name: str, split: str) -> Path:
    hub, _, subset = name.partition(":")
    # Folders of format 1 hold their own copy, on which their results rest.
    if (kept := Path("hub", subset, f"{split}.parquet")).with_suffix(".json").exists():
        return kept
    dataset = {"source": {"hub": hub, "subset": subset or None}, "splits": [split]}
    return _fetched(settings, "datasets", dataset) / kept.name
