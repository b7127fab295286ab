"""All runs of a study, from its downloads to its report."""

from collections.abc import Sequence
from contextlib import suppress
from itertools import chain
from pathlib import Path

from layerwise.errors import NotRunError, UserError, require_known
from layerwise.experiments.downloads import plan as fetch
from layerwise.experiments.kinds import kinds
from layerwise.experiments.target_names import require_usable_names
from layerwise.experiments.target_plan import TargetPlan
from layerwise.jobs.runs import Run
from layerwise.jobs.uses import note_uses
from layerwise.report.steps import Render, Report, Section
from layerwise.settings.study import Study


class StudyPlan(TargetPlan):
    def __init__(self, study: Study, root: Path) -> None:
        require_usable_names(study.targets, root)
        super().__init__(study, root)
        self.pages: dict[str, Path] = {}
        self.not_run: dict[str, list[str]] = {}
        self.causes: dict[str, list[str]] = {}
        self.extra_downloads = {
            "models": [fetch.model(self, source) for source in study.downloads.models],
            "datasets": [
                fetch.dataset(self, each.source, each.splits) for each in study.downloads.datasets
            ],
        }
        present = [name for name, given in study.targets.items() if given is not None]
        for name in sorted(present, key=self._holds_verdicts):
            # An empty list of claims asks for no page.
            if study.targets[name] or not self._holds_verdicts(name):
                self._plan_page(name)
        report = Report(
            study=study.name,
            scale=self.fidelity.scale,
            sections=[
                Section(target=name, page=page, holds_verdicts=self._holds_verdicts(name))
                for name, page in self.pages.items()
            ],
            headings={name: kind.heading for name, kind in kinds().items() if kind.heading},
            not_run=self.notices,
        )
        self._report = self.add("report", "page", report, is_page=True)

    def _holds_verdicts(self, name: str) -> bool:
        with suppress(UserError):
            return self.kind_of(name).holds_verdicts
        return False

    def _plan_page(self, name: str) -> None:
        self.blocked, self.lacking = [], []
        try:
            kind, notebook = self.kind_of(name), self.notebook(name)
            if not notebook.is_file():
                raise UserError(f"Its notebook, {notebook}, does not exist.")
            summary = self.summarised(kind.plan(self, self.target(name, kind.settings)))
            scale = self.fidelity.scale and kind.scale_note.format(self.fidelity.scale)
            spec = Render(
                target=name,
                notebook=notebook.stem,
                summary=summary,
                scale=" ".join(filter(None, [scale, *self.blocked])),
                files=sorted({file.name for file in self.files_of(name)}),
            )
            self.pages[name] = self.add(
                "render", name, spec, more_code=[f"notebooks/{notebook.name}"], is_page=True
            )
            self.summaries[name] = summary
        except NotRunError as error:
            self.blocked = self.blocked or [f"Not run: {error}."]
            self.lacking = self.lacking or [str(error)]
        except UserError as error:
            self.errors[name] = type(error)(f"targets.{name}: {error}")
            return
        if self.blocked:
            self.not_run[name], self.causes[name] = self.blocked, [*dict.fromkeys(self.lacking)]

    @property
    def notices(self) -> list[str]:
        return [
            f"{target}. {reason}" for target, reasons in self.not_run.items() for reason in reasons
        ]

    def outside_folders(self) -> list[Path]:
        """The folders of the user's own files that jobs read."""
        files = (file for run in self.runs.values() for file in run.files.values())
        return sorted({file.resolve().parent for file in files})

    def move_in(self) -> None:
        """What precedes any job: adopts and links finished runs, and notes which are in use."""
        self.adopt_and_link()
        planned = {name: [run.folder for run in self.needed([name])] for name in self.pages}
        note_uses(self.results, planned | {"": [*self.runs]}, {*self.not_run, *self.errors})

    def published(self, target: str | None) -> tuple[Run, list[Path]]:
        """A target's page, or else the report, and the files that are copied out of it."""
        if target is None:
            return self.report(), [self.results / "report.html"]
        return self.page(target), self.files_of(target)

    def stale_files(self, target: str | None) -> list[Path]:
        """Those of them that are missing, or are not today's."""
        page, files = self.published(target)
        if not page.is_done or not page.location:
            return files
        return [
            f
            for f in files
            if not f.exists() or f.read_bytes() != (page.location / f.name).read_bytes()
        ]

    def notebook(self, target: str) -> Path:
        kind = self.kind_of(target)
        return self.root / "notebooks" / f"{kind.notebook or kind.name}.ipynb"

    def files_of(self, target: str) -> list[Path]:
        """What the target publishes. Each file has the same name in its page's run."""
        return [
            self.results / folder / f"{target}.{suffix}"
            for folder, suffixes in self.kind_of(target).formats.items()
            for suffix in suffixes
        ]

    def page(self, target: str) -> Run:
        require_known("target", target, self.targets)
        if target in self.errors:
            raise self.errors[target]
        if target not in self.pages and target in self.not_run:
            raise UserError(f"{target}. {' '.join(self.not_run[target])}")
        if target not in self.pages:
            raise UserError(
                f"The study '{self.study.name}' has no {target}. Add `targets.{target}` to its "
                "settings, or choose a study that has it, such as study=small."
            )
        return self.runs[self.pages[target]]

    def summary(self, target: str) -> Path:
        """The run that holds the target's numbers."""
        self.page(target)
        return self.summaries[target]

    def report(self) -> Run:
        for error in self.errors.values():
            raise error
        if not self.pages:
            raise UserError("The study has no `targets`. Add some, or start from `extends: small`.")
        return self.runs[self._report]

    def needed(self, targets: Sequence[str] = ()) -> list[Run]:
        """The runs behind `targets`, or behind the whole report."""
        ends = [self.page(target) for target in targets] or [self.report()]
        return self.closure([run.folder for run in ends])

    def downloads(self, targets: Sequence[str] = ()) -> list[Path]:
        extra = [] if targets else [*chain(*self.extra_downloads.values())]
        return [run.folder for run in self.needed(targets) if run.online] + extra

    def environments(self, targets: Sequence[str] = ()) -> list[str]:
        uses_textattack = any(run.rule == "attack_with_textattack" for run in self.needed(targets))
        return ["models", "report", *["textattack"] * uses_textattack]
