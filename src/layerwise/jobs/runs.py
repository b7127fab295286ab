"""A run is named by what it is, so that targets which want the same work share it."""

import hashlib
import json
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from layerwise.errors import NotRunError, UserError, printable
from layerwise.jobs.costs import Cost, Measurements
from layerwise.jobs.digest import code_digest, file_of
from layerwise.jobs.records import RECORD, read_record
from layerwise.runtime.files import atomically
from layerwise.settings.base import Pluggable, Settings
from layerwise.settings.study import Study

RESOURCES = Path("resources")


@dataclass
class Run:
    rule: str
    folder: Path
    spec: Settings
    guess: Cost
    plan: Plan
    extra_code: list[Path] = field(default_factory=list)
    trains: str = ""
    """For a run that holds a trained model, what the study calls that model."""

    @property
    def name(self) -> str:
        return self.folder.name

    @property
    def online(self) -> bool:
        return self.folder.is_relative_to(RESOURCES)

    @cached_property
    def _values(self) -> list[object]:
        return list(_walk(self.spec))

    def settings_of[Kind](self, kind: type[Kind]) -> list[Kind]:
        return [value for value in self._values if isinstance(value, kind)]

    @cached_property
    def upstream(self) -> list[Run]:
        paths = dict.fromkeys(self.settings_of(Path))
        return [self.plan.runs[path] for path in paths if path in self.plan.runs]

    @cached_property
    def files(self) -> list[Path]:
        """The user's own files that the run reads."""
        paths = (v for v in self._values if isinstance(v, Path) and v not in self.plan.runs)
        return sorted({file for path in paths for file in _files_in(path)})

    @property
    def _code(self) -> str:
        if self.online and not self.files and (self.folder / RECORD).is_file():
            # Otherwise an upgrade would delete a download that this host may be unable to fetch.
            return str(read_record(self.folder)["code"])
        entries = {value.entry for value in self.settings_of(Pluggable)}
        own = map(file_of, sorted(entries))
        return code_digest([self.plan.script(self.rule), *self.extra_code, *own])

    @cached_property
    def cost(self) -> Cost:
        return self.plan.measurements.expected(self.rule, self.guess)

    @cached_property
    def log(self) -> Path:
        home = RESOURCES if self.online else self.plan.results
        name = "report" if self.rule == "report" else f"{self.rule}/{self.folder.name}"
        return home / "logs" / f"{name}.log"

    @cached_property
    def _order(self) -> dict[str, Any]:
        return {
            "settings": self.spec.model_dump(mode="json"),
            "code": self._code,
            "runs": [str(run.folder) for run in self.upstream],
            "files": [str(file) for file in self.files],
            "online": self.online,
        }

    @cached_property
    def _order_file(self) -> Path:
        digest = hashlib.sha256(json.dumps(self._order).encode()).hexdigest()[:16]
        return Path(".snakemake/orders", f"{digest}-order.json")

    @cached_property
    def order(self) -> str:
        """A file with all that the job is told. Snakemake reruns the job when its name changes."""
        text = json.dumps(self._order | {"cost": vars(self.guess)})
        if not self._order_file.exists() or self._order_file.read_text() != text:
            with atomically(self._order_file, durable=False) as partial:
                partial.write_text(text)
        return str(self._order_file)

    @property
    def is_current(self) -> bool:
        """Whether this very order made the result. What is fetched counts once it is there."""
        return (self.folder / RECORD).is_file() and (
            self.online or read_record(self.folder).get("order") == self._order_file.name
        )

    @cached_property
    def is_done(self) -> bool:
        return self.is_current and all(run.is_done for run in self.upstream)

    def expire_if_outdated(self) -> None:
        """Dates a result that another order made before its inputs, so that it is made again."""
        if (self.folder / RECORD).is_file() and not self.is_current:
            for path in (self.folder, *self.folder.glob(".snakemake_timestamp")):
                os.utime(path, (1, 1))


class Plan:
    def __init__(self, study: Study, root: Path) -> None:
        self.study, self.root = study, root
        self.results = Path("results") / study.name
        self.runs: dict[Path, Run] = {}
        self.blocked: list[str] = []
        """What the target that is being planned must do without, and why."""
        self.lacking: list[str] = []
        """The reasons alone."""

    @cached_property
    def measurements(self) -> Measurements:
        compute = self.study.compute
        return Measurements(Path("results", compute.measured_by, "runs"), compute.cost_scale)

    @contextmanager
    def unless_blocked(self, part: str) -> Iterator[None]:
        try:
            yield
        except NotRunError as error:
            self.blocked.append(f"Not run: {part} ({error}).")
            self.lacking.append(str(error))

    def require_any(self, parts: Sequence[object], kind: str) -> None:
        if not parts:
            raise (
                NotRunError("every part is blocked")
                if self.blocked
                else UserError(f"Name at least one {kind}.")
            )

    def script(self, rule: str) -> Path:
        return self.root / "scripts" / f"{rule}.py"

    def add(self, rule: str, about: str, spec: Settings, cost: Cost | None = None) -> Path:
        """Returns the run's folder. A spec that holds this folder depends on the run.

        `about` makes the name readable, and must follow from `spec` alone.
        """
        # Without defaults, so that a release with a new setting renames no run.
        digest = hashlib.sha256(spec.model_dump_json(exclude_defaults=True).encode()).hexdigest()[
            :10
        ]
        parent = RESOURCES if rule.startswith(("fetch", "check")) else self.results / "runs"
        folder = parent / rule / f"{re.sub(r'[^A-Za-z0-9_.-]+', '_', about)[:90]}-{digest}"
        return self.place(folder, spec, cost or Cost())

    def place(self, folder: Path, spec: Settings, cost: Cost, code: Path | None = None) -> Path:
        """Adds a run at a folder of the caller's choice. Its rule is the parent's name."""
        if folder not in self.runs:
            extra_code = [code] if code else []
            self.runs[folder] = Run(folder.parent.name, folder, spec, cost, self, extra_code)
        return folder

    def about(self, folder: Path) -> str:
        return self.runs[folder].name.rpartition("-")[0]

    def name_model(self, folder: Path, *words: str) -> Path:
        """The first name that a target gives a trained model stays."""
        run = self.runs[folder]
        run.trains = run.trains or printable(", ".join(filter(None, words)))
        return folder

    def closure(self, folders: list[Path]) -> list[Run]:
        """The runs in `folders` and all that they need."""
        needed: dict[Path, Run] = {}
        waiting = [self.runs[folder] for folder in folders]
        while waiting:
            if (run := waiting.pop()).folder not in needed:
                needed[run.folder] = run
                waiting += run.upstream
        return list(needed.values())


def _walk(value: object) -> Iterator[object]:
    yield value
    if isinstance(value, BaseModel):
        value = vars(value)
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _walk(item)


def _files_in(path: Path) -> list[Path]:
    if not path.exists():
        raise UserError(f"{path} does not exist. Paths count from the working directory.")
    if path.is_file():
        return [path]
    files = (file for file in path.rglob("*") if file.is_file())
    return [f for f in files if not any(part[0] == "." for part in f.relative_to(path).parts)]
