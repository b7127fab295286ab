"""The table of verdicts."""

import math
from pathlib import Path

from pydantic import (
    RootModel,
)
lazy import pandas as pd

from layerwise.errors import UserError, require_known
from layerwise.experiments.kinds import TABLE, Kind
from layerwise.experiments.target_plan import TargetPlan
from layerwise.settings.base import PROTOCOLS, Settings
from layerwise.settings.claims import Claim
lazy from layerwise.report.claims import Case, assess
lazy from layerwise.report.intervals import (
    Estimate,
)
lazy from layerwise.report.summary import Summary

CAPTION = (
    "Each claim states its smallest effect of interest beforehand. It holds if, in every case, the "
    "effect reaches that size and its 95% interval excludes zero. It does not hold if, in some "
    "case, the interval rules that size out; where the paper omits a setting that could decide "
    "it, we say so instead. A claim about training needs three seeds. The effect shown is the "
    "weakest case's."
)


class Claims(RootModel[dict[str, Claim]]):
    """Claims, by their names."""


class Spec(Settings):
    claims: dict[str, Claim]
    summaries: dict[str, Path]


def plan_verdicts(plan: TargetPlan, claims: Claims) -> Spec:
    summaries = {}
    for target in dict.fromkeys(claim.target for claim in claims.root.values()):
        require_known("target of a claim", target, plan.targets)
        if target in plan.errors:
            raise plan.errors[target]
        if plan.kind_of(target).holds_verdicts:
            raise UserError(f"'{target}' holds verdicts, and no numbers that decide a claim.")
        if target in plan.summaries:
            summaries[target] = plan.summaries[target]
    return Spec(claims=claims.root, summaries=summaries)


def summarise(spec: Spec) -> Summary:
    numbers = {target: Summary.load(folder).numbers for target, folder in spec.summaries.items()}
    rows = []
    for name, claim in spec.claims.items():
        for protocol in PROTOCOLS:
            verdict, reason, case = assess(claim, numbers.get(claim.target), protocol)
            case = case or Case("", "", "", Estimate(), 0)
            rows.append(
                {
                    "model": case.model,
                    "dataset": case.dataset,
                    "method": claim.method or "",
                    "metric": name,
                }
                | {"protocol": protocol, **case.effect._asdict(), "published": math.nan}
                | {
                    "verdict": verdict,
                    "reason": reason,
                    "against": case.against,
                    "says": claim.says,
                }
                | {
                    "target": claim.target,
                    "smallest": claim.smallest,
                    "unit": "%" if claim.relative else "points",
                }
            )
    return Summary(
        title="Which claims hold",
        caption=CAPTION,
        numbers=pd.DataFrame(rows),
    )


KINDS = [
    Kind(
        "claims",
        TABLE,
        Claims,
        plan_verdicts,
        scale_note="{} Each verdict speaks of this scale only.",
        holds_verdicts=True,
    )
]
