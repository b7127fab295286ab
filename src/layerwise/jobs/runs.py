"""A run is named by what it is, and this is the one place that decides whether it must be made."""

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from layerwise.errors import NotRunError, UserError, printable
from layerwise.jobs import store
from layerwise.jobs.adoption import Adoption, adopt
from layerwise.jobs.code import Code
from layerwise.jobs.content import digest_of
from layerwise.jobs.costs import Cost, Measurements
from layerwise.jobs.identity import canonical
from layerwise.jobs.own_files import content_of, plugin_files
from layerwise.jobs.records import is_intact, read_record, result_digest
from layerwise.jobs.steps import Step
from layerwise.locations import RESOURCES, RESULTS
from layerwise.settings.base import Pluggable, Plugin, Settings, values_within
from layerwise.settings.study import Study


@dataclass(eq=False)
class Run:
    rule: str
    about: str
    """A few words on it, which follow from its spec. Format 1 named its folder by them."""
    spec: Settings
    guess: Cost
    plan: Plan
    more_code: Sequence[str] = ()
    """Beside its script, such as a notebook."""
    is_page: bool = False
    """A study has one of these at a time, so its link bears no identity."""
    trains: str = ""
    """For a run that holds a trained model, what the study calls that model."""

    @property
    def online(self) -> bool:
        return isinstance(self.spec, Step) and self.spec.is_download

    @cached_property
    def _values(self) -> list[object]:
        return list(values_within(self.spec))

    def settings_of[Kind](self, kind: type[Kind]) -> list[Kind]:
        return [value for value in self._values if isinstance(value, kind)]

    @cached_property
    def upstream(self) -> list[Run]:
        paths = dict.fromkeys(self.settings_of(Path))
        return [self.plan.runs[path] for path in paths if path in self.plan.runs]

    @cached_property
    def _own(self) -> tuple[dict[str, Path], list[str]]:
        """The user's files that it reads, and the workflow's that it runs."""
        is_step = isinstance(self.spec, Step)
        files = self.spec.own_files() if isinstance(self.spec, Step) else {}
        code = [f"scripts/{self.rule}.py", *self.more_code]
        for number, part in enumerate(self.settings_of(Pluggable)):
            if not isinstance(part, Plugin):
                code += self.plan.code.modules([part.entry.rpartition(":")[0]])
            elif is_step:
                found = plugin_files(part)
                files |= {f"plug-in {number}/{name}": file for name, file in found.files.items()}
                code += self.plan.code.modules(found.imports)
        return files, code

    @property
    def files(self) -> dict[str, Path]:
        return self._own[0]

    @cached_property
    def content(self) -> str:
        return content_of(self.files) if self.files else ""

    @cached_property
    def edits(self) -> dict[str, str]:
        """The code that its version does not stand for."""
        if not isinstance(self.spec, Step):
            return self.plan.code.closure(self._own[1])
        # What the network gave is what it is, and this host may be unable to fetch it again.
        return {} if self.online and not self.files else self.plan.code.edits(self._own[1])

    def _identity(self, spec: Settings) -> str:
        runs = self.plan.runs
        values = canonical(spec, lambda path: runs[path].identity_as_input if path in runs else "")
        version = spec.version if isinstance(spec, Step) else 0
        return digest_of([self.rule, version, self.edits, values, self.content])[:20]

    @cached_property
    def identity(self) -> str:
        return self._identity(self.spec)

    @cached_property
    def identity_as_input(self) -> str:
        if isinstance(self.spec, Step) and self.spec.grows_by:
            return self._identity(self.spec.model_copy(update={self.spec.grows_by: None}))
        return self.identity

    @cached_property
    def folder(self) -> Path:
        return store.folder_for(self.rule, self.identity, self.online)

    @cached_property
    def name(self) -> str:
        """In the user's own words for its model, where it has one."""
        words = self.trains or self.about
        if self.trains and self.settings_of(Plugin):
            words += ", plugin"
        if not self.trains and isinstance(self.spec, Step):
            for model in (each for each in self.upstream if each.trains):
                rest = self.about.removeprefix(model.about).rpartition("--")[2]
                words = f"{model.trains}, {rest}".removesuffix(", ")
        safe = re.sub(r"[^\w.+=-]+", "_", words.replace(", ", "--")).lstrip(".-")
        return f"{safe.encode()[:150].decode(errors='ignore')}-{self.identity[:10]}"

    @property
    def link(self) -> Path:
        home = RESOURCES if self.online else self.plan.results / "runs"
        return home / self.rule / (self.about if self.is_page else self.name)

    @cached_property
    def log(self) -> Path:
        home = RESOURCES if self.online else self.plan.results
        return home / "logs" / self.rule / f"{self.name}.log"

    @cached_property
    def cost(self) -> Cost:
        return self.plan.measurements.expected(self.rule, self.guess)

    @cached_property
    def location(self) -> Path | None:
        """Where it lay, whole, when first asked: in the store, or still to be adopted."""
        if self.folder.exists():
            return self.folder if is_intact(self.folder) else None
        return self.plan.adoption.find(self)

    @property
    def is_done(self) -> bool:
        return self.location is not None and not self._is_outdated

    @cached_property
    def _record(self) -> dict[str, Any]:
        return read_record(self.location) if self.location else {}

    @cached_property
    def _is_outdated(self) -> bool:
        """Whether something that it read was made again since, and came out otherwise.

        That takes a forced or damaged run, or a deleted model, and a GPU's rounding. A remade
        intermediate is no reason to train again.
        """
        for earlier in self.upstream:
            if earlier._is_outdated:
                return True
            counts = earlier.trains or (earlier._record.get("replaced") and not self.trains)
            read = self._record.get("inputs", {}).get(earlier.identity)
            if (
                counts
                and self._record
                and earlier._record
                and read != result_digest(earlier._record)
            ):
                return True
        return False


class Plan:
    def __init__(self, study: Study, root: Path) -> None:
        self.study, self.root, self.code = study, root, Code(root)
        self.results = RESULTS / study.name
        self.runs: dict[Path, Run] = {}
        """By their folders, each after those that it reads."""
        self.blocked: list[str] = []
        """What the target that is being planned must do without, and why."""
        self.lacking: list[str] = []
        """The reasons alone."""
        self._added: dict[tuple[str, type, str], Path] = {}

    @cached_property
    def measurements(self) -> Measurements:
        compute = self.study.compute
        return Measurements(RESULTS / compute.measured_by / "runs", compute.cost_scale)

    @cached_property
    def adoption(self) -> Adoption:
        return Adoption(self.study.name)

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

    def add(
        self,
        rule: str,
        about: str,
        spec: Settings,
        cost: Cost | None = None,
        more_code: Sequence[str] = (),
        is_page: bool = False,
    ) -> Path:
        """Returns the run's folder. A spec that holds this folder depends on the run."""
        if (key := (rule, type(spec), spec.model_dump_json())) not in self._added:
            run = Run(rule, about, spec, cost or Cost(), self, more_code, is_page)
            self._added[key] = self.runs.setdefault(run.folder, run).folder
        return self._added[key]

    def about(self, folder: Path) -> str:
        return self.runs[folder].about

    def name_model(self, folder: Path, *words: str) -> Path:
        """The first name that a target gives a trained model stays."""
        run = self.runs[folder]
        run.trains = run.trains or printable(", ".join(filter(None, words)))
        return folder

    def closure(self, folders: Sequence[Path], only: Callable[[Run], bool] = bool) -> list[Run]:
        """The runs in `folders` and all that they need, as far as they are `only` runs."""
        needed: dict[Run, None] = {}
        waiting = [self.runs[folder] for folder in folders]
        while waiting:
            if (run := waiting.pop()) not in needed and only(run):
                needed[run] = None
                waiting += run.upstream
        return list(needed)

    def pending(self, runs: Collection[Run]) -> list[Run]:
        """Those of `runs` to make. A damaged one always is; a deleted one, only if it is read."""
        read = {earlier for run in runs for earlier in run.upstream}
        wanted = [run.folder for run in runs if run not in read or run.folder.exists()]
        return self.closure(wanted, lambda run: not run.is_done)

    def adopt_and_link(self) -> None:
        """Brings the finished runs into the store and the study's folder. No dry run does."""
        finished = [(run, run.location) for run in self.runs.values() if run.location]
        for page in (run.link for run in self.runs.values() if run.is_page):
            if page.is_dir() and not page.is_symlink():
                store.set_aside(page)
        for run, location in finished:
            if location != run.folder:
                adopt(location, run.folder)
                run.location = run.folder
            store.link(run.link, run.folder)
