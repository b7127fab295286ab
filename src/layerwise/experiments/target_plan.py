"""What a figure or table is planned with: the study's runs, and its other targets."""

from collections.abc import Mapping
from pathlib import Path

from pydantic import BaseModel, ValidationError

from layerwise.errors import UserError, require_known, required
from layerwise.experiments.fidelity import Fidelity
from layerwise.experiments.kinds import Kind, kinds
from layerwise.jobs.runs import Plan
from layerwise.report.steps import Summarise
from layerwise.settings.base import Settings
from layerwise.settings.load import problems_in
from layerwise.settings.study import Study


class TargetPlan(Plan):
    def __init__(self, study: Study, root: Path) -> None:
        super().__init__(study, root)
        self.fidelity = Fidelity(self)
        self.targets = [*dict.fromkeys([*study.targets, *kinds()])]
        """Every name that may be asked for: the study's own, and the standard ones."""
        self.summaries: dict[str, Path] = {}
        self.errors: dict[str, UserError] = {}
        """Why a target cannot be planned. It is raised only when that target is needed."""

    def kind_of(self, name: str) -> Kind:
        given = self.study.targets.get(name)
        use = str(given.get("use", name)) if isinstance(given, Mapping) else name
        require_known("kind of target", use, kinds())
        if name in kinds() and use != name:
            raise UserError(f"'{name}' is a kind of its own. Rename the target to use '{use}'.")
        return kinds()[use]

    def target[Target: BaseModel](self, name: str, expected: type[Target]) -> Target:
        """A target's validated settings."""
        require_known("target", name, self.targets)
        kind = self.kind_of(name)
        if not issubclass(kind.settings, expected):
            raise UserError(f"'{name}' is a {kind.name}, and a {expected.__name__} is needed.")
        given = required(self.study.targets.get(name), f"targets.{name}", "this target")
        if isinstance(given, Mapping):
            # Only what it cannot do without, so that it never runs more than it asks for.
            standard = self.study.targets.get(kind.name)
            inherited = {
                key: standard[key]
                for key, field in kind.settings.model_fields.items()
                if field.is_required() and isinstance(standard, Mapping) and key in standard
            }
            given = inherited | {key: value for key, value in given.items() if key != "use"}
        try:
            return kind.settings.model_validate(given)
        except ValidationError as error:
            raise UserError(f"'{name}' has invalid settings:\n{problems_in(error)}") from None

    def summarised(self, spec: Settings) -> Path:
        """The run that hands a module's `Spec` to that module's `summarise`."""
        module = type(spec).__module__
        return self.add("summarise", module.rpartition(".")[2], Summarise(module=module, spec=spec))
