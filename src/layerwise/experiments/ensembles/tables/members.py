"""Transfer rate and members' accuracy, from the records of one ensemble, epoch and attack."""

lazy import numpy as np
lazy import pandas as pd

from layerwise.report.masking import COMMON, flag
from layerwise.settings.base import Protocol
lazy from layerwise.report.intervals import Estimate, paired_points, percent, wilson


def _mean_rate(hits: np.ndarray, eligible: np.ndarray) -> Estimate:
    """The mean over the leading axis. Its entries share images, so one entry's count sets n."""
    counts = eligible.sum(-1)
    if not counts.any():
        return Estimate()
    rates = (hits & eligible).sum(-1)[counts > 0] / counts[counts > 0]
    return wilson(float(rates.mean()), float(counts[counts > 0].mean()))


def member_metrics(
    records: pd.DataFrame, protocol: Protocol, targeted: bool
) -> dict[str, Estimate]:
    members = records["source"].nunique()
    ordered = records.sort_values(["source", "target", "row_id"])

    def cube(column: str) -> np.ndarray:
        """Source x target x image."""
        return np.asarray(ordered[column], bool).reshape(members, members, -1)

    own = np.eye(members, dtype=bool)
    correct, fooled = cube("clean_correct")[0], cube("fooled")
    eligible = (correct & fooled[own])[:, None] & correct[None]
    metrics = {
        "transfer_rate": _mean_rate(fooled[~own], eligible[~own]),
        "member_acc": percent(correct.mean(0)),
        "distance": Estimate(float(records["distance"].max()), n=correct.shape[1]),
    }
    if targeted:
        return metrics
    # Audited, an image must also survive what was made for the other members.
    broken = np.asarray(fooled.any(0) if protocol == "audited" else fooled[own])
    by_others = (fooled & ~own[..., None]).any(0)
    black_box_lead = paired_points((by_others & correct).mean(0), (fooled[own] & correct).mean(0))
    zero_gradients = percent((cube("zero_gradient")[own] & correct).mean(0))
    return metrics | {
        "member_robust_acc": _mean_rate(~broken, correct),
        "member_robust_acc_white_box_only": _mean_rate(~fooled[own], correct),
        "zero_gradient_share": zero_gradients,
        "flag_zero_gradients": flag(zero_gradients.value >= COMMON, zero_gradients.n),
        "flag_black_box_wins": flag(black_box_lead.low > 0, black_box_lead.n),
    }
