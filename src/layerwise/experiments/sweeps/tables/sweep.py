"""Any one setting of a method at several values, measured as that method's own table does."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, Self

from pydantic import Field, ValidationError, model_validator

from layerwise.errors import UserError, require_known
from layerwise.experiments.ensembles.plan import EnsembleRuns
from layerwise.experiments.ensembles.tables import ensembles, transfer
from layerwise.experiments.kinds import FIGURE, TABLE, Kind, Names, each_once
from layerwise.experiments.retrieval.tables import retrieval
from layerwise.experiments.target_plan import TargetPlan
from layerwise.experiments.text.plan import ClassifierRuns
from layerwise.experiments.text.tables import robustness
from layerwise.experiments.text.tables.classifiers import (
    AttackedClassifier,
    attacks_on,
    trained_seeds,
)
from layerwise.settings.base import Settings
from layerwise.settings.load import problems_in
from layerwise.settings.retrieval import Retrievers
lazy from layerwise.report.summary import Summary


def _in_words(value: Any) -> str:
    return "default" if value is None else str(value)


class Sweep(Settings):
    """One setting of a method at several values. Give a `classifier`, `setup` or `retrievers`."""

    classifier: str | None = None
    """A key of `text.classifiers`, to sweep a defence."""
    setup: str | None = None
    """A key of `ensembles.setups`, to sweep an ensemble method."""
    retrievers: str | None = None
    """A target such as `smaat_table4`, to sweep one of its methods beside its first."""
    method: str
    setting: str = Field(pattern=r"^[^.]+(\.[^.]+)*$")
    """Its path within the method, such as `radius`, `lotos.mal` or `options.share`."""
    values: list[Any] = Field(min_length=1)
    """`null` is the setting's default."""
    against: list[str] = []
    """Other methods, shown unchanged. Findings compare with the first."""
    attacks: Names | None = None
    """For a classifier or a setup. An image attack has one protocol, so name one of each."""
    whole: bool = False
    """Attack whole ensembles, and not their members in turn. A lone network always is."""

    @property
    def points(self) -> dict[str, Any]:
        """Each value, by its method's name in the table."""
        return {f"{self.method} {self.setting}={_in_words(value)}": value for value in self.values}

    @model_validator(mode="after")
    def _has_one_subject(self) -> Self:
        if sum(map(bool, (self.classifier, self.setup, self.retrievers))) != 1:
            raise ValueError("Give one of `classifier`, `setup` and `retrievers`.")
        if bool(self.attacks) == bool(self.retrievers):
            raise ValueError("A `classifier` or a `setup` needs `attacks`; `retrievers` take none.")
        if self.whole and not self.setup:
            raise ValueError("`whole` applies to a `setup` only.")
        if any(value in self.values[:at] for at, value in enumerate(self.values)):
            raise ValueError("A value is listed twice.")
        each_once([*self.against, *self.points])
        return self


class Measured(Settings):
    """Another table's summary of all the methods, and the metrics of it that are shown."""

    summary: Path
    clean: dict[str, str]
    """Headings, by metric. These do not depend on the attack."""
    attacked: dict[str, str]


class Spec(Measured):
    method: str
    setting: str
    points: dict[str, Any]


def _changed(settings: Any, path: str, value: Any) -> dict[str, Any]:
    key, _, rest = path.partition(".")
    if not isinstance(settings, dict | None):
        raise UserError(f"`setting` leads through {settings!r}, which has no '{key}'.")
    changed = dict(settings or {})
    if rest:
        changed[key] = _changed(changed.get(key), rest, value)
    elif value is None and key in changed:
        del changed[key]
    else:
        changed[key] = value
    return changed


def _methods[Method: Settings](sweep: Sweep, named: Callable[[str], Method]) -> dict[str, Method]:
    methods, swept = {name: named(name) for name in sweep.against}, named(sweep.method)
    for name, value in sweep.points.items():
        try:
            methods[name] = swept.model_validate(_changed(swept.model_dump(), sweep.setting, value))
        except ValidationError as error:
            raise UserError(f"'{name}' is invalid:\n{problems_in(error)}") from None
    return methods


def _classifiers(plan: TargetPlan, sweep: Sweep, name: str, attacks: list[str]) -> Measured:
    rows = [
        AttackedClassifier(
            **vars(plan.fidelity.classifier_row(name, method)),
            attacks=attacks_on(trained_seeds(plan, name, method, defence), attacks),
        )
        for method, defence in _methods(
            sweep, ClassifierRuns(plan, name, plan.study.text.seeds[0]).defence
        ).items()
    ]
    return Measured(
        summary=plan.summarised(robustness.Spec(rows=rows)),
        clean={"clean_acc": "Clean accuracy"},
        attacked={f"aua_{attack}": f"Accuracy under {attack}" for attack in attacks},
    )


def _ensembles(plan: TargetPlan, sweep: Sweep, name: str, attacks: list[str]) -> Measured:
    runs = EnsembleRuns(plan, name)
    whole = sweep.whole or len(runs.setup.architectures) == 1
    table: Any = ensembles if whole else transfer
    rows = [
        table.plan_row(runs, plan.fidelity.ensemble_row(name, method), settings, attacks)
        for method, settings in _methods(sweep, runs.method).items()
    ]
    named = {attack: runs.study.attacks[attack] for attack in attacks}
    return Measured(
        summary=plan.summarised(table.Spec(title="", attacks=named, rows=rows)),
        clean={"clean_acc": "Clean accuracy"} if whole else {"member_acc": "Member clean accuracy"},
        attacked={"robust_acc": "Robust accuracy"}
        if whole
        else {"transfer_rate": "Transfer rate", "member_robust_acc": "Member robust accuracy"},
    )


def _retrievers(plan: TargetPlan, sweep: Sweep, name: str) -> Measured:
    table = plan.target(name, Retrievers)
    for method in (sweep.method, *sweep.against):
        require_known(f"method of {name}", method, table.methods)
    # The others start from the standard retriever, or meet its poison.
    standard = dict([next(iter(table.methods.items()))])
    swept = table.model_copy(
        update={"methods": standard | _methods(sweep, table.methods.__getitem__)}
    )
    depth = table.depths[0]
    return Measured(
        summary=plan.summarised(retrieval.plan_table(plan, swept)),
        clean={f"recall_at_{depth}": f"Recall at {depth}"},
        attacked={
            f"robust_recall_at_{depth}_n{n}": f"Robust recall at {depth}, n={n}"
            for n in table.passages
        },
    )


def plan_sweep(plan: TargetPlan, sweep: Sweep) -> Spec:
    if sweep.retrievers:
        measured = _retrievers(plan, sweep, sweep.retrievers)
    elif sweep.setup:
        measured = _ensembles(plan, sweep, sweep.setup, sweep.attacks or [])
    else:
        measured = _classifiers(plan, sweep, str(sweep.classifier), sweep.attacks or [])
    return Spec(**vars(measured), method=sweep.method, setting=sweep.setting, points=sweep.points)


def summarise(spec: Spec) -> Summary:
    source = Summary.load(spec.summary)
    numbers = source.numbers
    if "attack" not in numbers:
        numbers["attack"] = ""
    # As in the tables of ensembles, a protocol's later attacks add their names to their metrics.
    plain = numbers["metric"].str.partition("@")[0]
    leads = numbers["attack"] == numbers.groupby("protocol")["attack"].transform("first")
    numbers["metric"] = plain.where(leads, plain + "@" + numbers["attack"].map(ensembles.slug))
    is_numeric = all(type(value) in (int, float) for value in spec.points.values())
    at = {name: value if is_numeric else _in_words(value) for name, value in spec.points.items()}
    first = numbers.iloc[0]
    return Summary(
        title=f"{spec.method} by {spec.setting}: {first['model']} on {first['dataset']}",
        caption=f"{source.caption} The plot spaces the values of {spec.setting} evenly.",
        findings=source.findings,
        numbers=numbers.assign(
            setting=spec.setting,
            at=numbers["method"].map(at),
            heading=plain.map(spec.clean | spec.attacked),
            attacked=~plain.isin(spec.clean),
        ),
    )


KINDS = [Kind("sweep", FIGURE | TABLE, Sweep, plan_sweep, "Sweep")]
