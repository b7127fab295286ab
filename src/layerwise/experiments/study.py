"""All runs of a study, from its downloads to its report."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from layerwise.errors import MissingInputError, NotRunError, UserError, require_known
from layerwise.experiments.fidelity import Fidelity
from layerwise.experiments.summaries import Render, Report, SummariseClaims
from layerwise.experiments.targets import SUMMARIES, TARGETS
from layerwise.jobs.runs import Plan, Run
from layerwise.settings.claims import Claim
from layerwise.settings.study import Study


class StudyPlan(Plan):
    def __init__(self, study: Study, root: Path) -> None:
        super().__init__(study, root)
        self.fidelity = Fidelity(self)
        self.pages: dict[str, Path] = {}
        self.summaries: dict[str, Path] = {}
        self.missing: dict[str, MissingInputError] = {}
        self.not_run: dict[str, list[str]] = {}
        self.causes: dict[str, list[str]] = {}
        for target, summarise in SUMMARIES.items():
            if (settings := getattr(study.targets, target)) is not None:
                self._plan_page(target, partial(summarise, self, self.fidelity, settings))
        if claims := study.targets.claims:
            self._plan_page("claims", partial(self._claims, claims))
        report = Report(
            study=study.name,
            scale=self.fidelity.scale,
            pages=list(self.pages.values()),
            not_run=self.notices,
        )
        self._report = self.add("report", "page", report)

    def _plan_page(self, target: str, summary: Callable[[], Path]) -> None:
        self.blocked, self.lacking = [], []
        try:
            spec = Render(target=target, summary=summary(), not_run=self.blocked)
            self.summaries[target] = spec.summary
            self.pages[target] = self.add(
                "render", target, spec, more_code=[f"notebooks/{target}.ipynb"]
            )
        except NotRunError as error:
            self.blocked = self.blocked or [f"Not run: {error}."]
            self.lacking = self.lacking or [str(error)]
        except MissingInputError as error:
            self.missing[target] = error
        except UserError as error:
            raise UserError(f"targets.{target}: {error}") from None
        if self.blocked:
            self.not_run[target], self.causes[target] = self.blocked, [*dict.fromkeys(self.lacking)]

    def _claims(self, claims: dict[str, Claim]) -> Path:
        for claim in claims.values():
            require_known("target of a claim", claim.target, SUMMARIES)
            if claim.target in self.missing:
                raise self.missing[claim.target]
        deciding = {claim.target for claim in claims.values()}
        summaries = {
            target: folder for target, folder in self.summaries.items() if target in deciding
        }
        spec = SummariseClaims(scale=self.fidelity.scale, claims=claims, summaries=summaries)
        return self.add("summarise_claims", "claims", spec)

    @property
    def notices(self) -> list[str]:
        return [
            f"{target}. {reason}" for target, reasons in self.not_run.items() for reason in reasons
        ]

    def outside_folders(self) -> list[Path]:
        """The folders of the user's own files that downloads read."""
        files = (file for run in self.runs.values() for file in run.files.values())
        return sorted({file.resolve().parent for file in files})

    def notebook(self, target: str) -> Path:
        return self.root / "notebooks" / f"{target}.ipynb"

    def page(self, target: str) -> Run:
        if target in self.missing:
            raise self.missing[target]
        if target not in self.pages and target in self.not_run:
            raise UserError(f"{target}. {' '.join(self.not_run[target])}")
        if target not in self.pages:
            raise UserError(
                f"The study '{self.study.name}' has no {target}. Add `targets.{target}` to its "
                "settings, or choose a study that has it, such as study=small."
            )
        return self.runs[self.pages[target]]

    def report(self) -> Run:
        for error in self.missing.values():
            raise error
        if not self.pages:
            raise UserError("The study has no `targets`. Add some, or start from `extends: small`.")
        return self.runs[self._report]

    def needed(self, targets: Sequence[str] = ()) -> list[Run]:
        """The runs behind `targets`, or behind the whole report."""
        for target in targets:
            require_known("target", target, TARGETS)
        ends = [self.page(target) for target in targets] or [self.report()]
        return self.closure([run.folder for run in ends])

    def downloads(self, targets: Sequence[str] = ()) -> list[Path]:
        return [run.folder for run in self.needed(targets) if run.online]

    def environments(self, targets: Sequence[str] = ()) -> list[str]:
        uses_textattack = any(run.rule == "attack_with_textattack" for run in self.needed(targets))
        return ["models", "report", *["textattack"] * uses_textattack]

    @property
    def is_whole(self) -> bool:
        return not self.not_run and not self.missing

    targets = TARGETS

    def files_of(self, target: str) -> list[Path]:
        kind, suffixes = (
            ("tables", "csv md tex")
            if "table" in target or target == "claims"
            else ("figures", "pdf png csv")
        )
        return [self.results / kind / f"{target}.{each}" for each in suffixes.split()]
