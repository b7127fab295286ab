"""How each layer responds to the other members' top singular vectors, over training."""

import math
from pathlib import Path

lazy import pandas as pd

from layerwise.errors import UserError
from layerwise.experiments.ensembles.plan import EnsembleRuns
from layerwise.experiments.kinds import FIGURE, Kind, Names
from layerwise.experiments.target_plan import TargetPlan
from layerwise.report.steps import Row
from layerwise.settings.base import Settings
lazy from layerwise.report.summary import Summary

CAPTION = (
    "Top: each layer's mean response to the other members' top singular vectors, which the penalty "
    "pushes below mal (dashed). Bottom: its tracked top singular value. Darker lines are deeper "
    "layers. Values are means over members and seeds."
)


class Responses(Settings):
    """Each layer's response to the other members' top singular vectors, over training."""

    setup: str
    methods: Names


class TrainedEnsemble(Row):
    mal: float | None
    ensembles: list[Path]
    """One for each seed."""


class Spec(Settings):
    rows: list[TrainedEnsemble]


def plan_figure(plan: TargetPlan, target: Responses) -> Spec:
    runs, rows = EnsembleRuns(plan, target.setup), []
    for name in target.methods:
        if not (method := runs.method(name)).clip:
            raise UserError(f"'{name}' has no `clip`, so it tracks no singular vectors.")
        row, mal = (
            plan.fidelity.ensemble_row(target.setup, name),
            method.lotos.mal if method.lotos else None,
        )
        rows.append(TrainedEnsemble(**vars(row), mal=mal, ensembles=runs.each_seed(method, name)))
    return Spec(rows=rows)


def summarise(spec: Spec) -> Summary:
    frames, findings = [], []
    for row in spec.rows:
        seeds = pd.concat([pd.read_parquet(run / "responses.parquet") for run in row.ensembles])
        means = seeds.groupby(["step", "layer"], as_index=False).mean()
        mal = math.nan if row.mal is None else row.mal
        frames.append(
            means.assign(model=row.model, dataset=row.dataset, method=row.method, mal=mal)
        )
        final = means[means["step"] == means["step"].max()]
        norms = pd.concat([pd.read_parquet(run / "norms.parquet") for run in row.ensembles])
        true = norms["spectral_norm"][norms["kind"] == "layer"]
        findings.append(
            f"{row.method}: in the end the median layer responds with "
            f"{final['cross_response'].median():.2f} to the other members' top vectors. Its true "
            f"spectral norm is {true.median():.2f}, and the largest is {true.max():.2f}."
        )
    numbers = pd.concat(frames)
    return Summary(
        title="Responses to the other members' top vectors",
        caption=CAPTION,
        findings=findings,
        numbers=numbers,
    )


KINDS = [Kind("lotos_fig2", FIGURE, Responses, plan_figure, "LOTOS Figure 2")]
