"""The summary run behind each of LOTOS's figures and tables."""

from collections.abc import Callable, Iterator
from pathlib import Path

from layerwise.errors import UserError
from layerwise.experiments import summaries as specs
from layerwise.experiments.ensembles.plan import EnsembleRuns
from layerwise.experiments.fidelity import Fidelity
from layerwise.jobs.runs import Plan
from layerwise.settings import targets as settings


def _rows(
    runs: EnsembleRuns,
    paper: Fidelity,
    methods: list[str],
    attacks: list[str],
    attacked: Callable[[Path, str], Path],
) -> Iterator[specs.AttackedEnsemble]:
    for method in methods:
        ensembles = [runs.trained(method, seed) for seed in dict.fromkeys(runs.study.seeds)]
        yield specs.AttackedEnsemble(
            **vars(paper.ensemble_row(runs.name, method)),
            accuracy_floor=runs.dataset.accuracy_floor,
            losses=runs.training(runs.method(method), 0).method,
            ensembles=ensembles,
            attacks={name: [attacked(each, name) for each in ensembles] for name in attacks},
        )


def _summary(
    plan: Plan,
    paper: Fidelity,
    kind: str,
    title: str,
    rows: list[specs.AttackedEnsemble],
    published: list[dict[str, str]] | None = None,
) -> Path:
    attacks = {name: plan.study.ensembles.attacks[name] for name in rows[0].attacks}
    spec = specs.SummariseEnsembles(
        scale=paper.scale, title=title, attacks=attacks, rows=rows, published=published or []
    )
    return plan.add(f"summarise_{kind}", kind, spec)


def transfer_figure(
    title: str, plan: Plan, paper: Fidelity, target: settings.TransferFigure
) -> Path:
    runs = EnsembleRuns(plan, target.setup)

    def attacked(ensemble: Path, attack: str) -> Path:
        return runs.members_attacked(ensemble, attack, snapshots=attack in target.attacks)

    rows = list(_rows(runs, paper, target.methods, target.attacks + target.final_attacks, attacked))
    return _summary(plan, paper, "transfer", f"{title}: {rows[0].model} on {rows[0].dataset}", rows)


def responses(plan: Plan, paper: Fidelity, target: settings.Responses) -> Path:
    runs = EnsembleRuns(plan, target.setup)
    rows = list(_rows(runs, paper, target.methods, [], runs.attacked))
    if unclipped := [row.method for row in rows if not row.losses.clip]:
        raise UserError(f"'{unclipped[0]}' has no `clip`, so it tracks no singular vectors.")
    return _summary(plan, paper, "responses", "Responses to the other members' top vectors", rows)


def ensemble_table(
    title: str, table: str, plan: Plan, paper: Fidelity, target: settings.EnsembleTable
) -> Path:
    setups = [EnsembleRuns(plan, name) for name in target.setups]
    rows = [
        row
        for runs in setups
        for row in _rows(runs, paper, target.methods, target.attacks, runs.attacked)
    ]
    # One slide does not name its metric; we read it as robust accuracy.
    published = [
        row | {"metric": row["metric"].replace("unstated", "robust_acc")}
        for row in paper.published("lotos", table)
    ]
    return _summary(plan, paper, "ensembles", title, rows, published)


def run_times(plan: Plan, paper: Fidelity, target: settings.RunTimes) -> Path:
    rows = []
    for name in target.setups:
        runs = EnsembleRuns(plan, name)
        timings = runs.timed(target.methods, target.steps)
        for method in target.methods:
            objective = runs.method(method).objective
            baseline = next(
                each for each in target.methods if runs.method(each).objective == objective
            )
            row = vars(paper.ensemble_row(name, method))
            rows.append(specs.TimedMethod(**row, timings=timings, baseline=baseline))
    spec = specs.SummariseRunTimes(
        scale=paper.scale, published=paper.published("lotos", "runtime"), rows=rows
    )
    return plan.add("summarise_run_times", "run_times", spec)
