"""`layerwise audit`: how robust is a classifier?"""

from argparse import Namespace

import pandas as pd

from layerwise.cli.inputs import opened
from layerwise.cli.subject import NAME, PROFILE, Subject
from layerwise.data.prepare.splits import shuffled
from layerwise.errors import UserError

PROFILED = 1250
"""Texts for the layer profile, of which a fifth are held out."""
FEWEST_PROFILED = 50
RESERVED = 200
"""The profile passes over this many texts, so that it is the same for any fewer `--examples`."""


def audit(arguments: Namespace) -> None:
    with opened(arguments) as subject:
        _audit(subject)


def _profiled(order: pd.DataFrame, start: int) -> pd.DataFrame | None:
    """The texts from `start` on, if they are enough."""
    rest = order[start:][:PROFILED]
    distinct = rest.groupby("label")["text"].nunique()
    return rest if len(rest) >= FEWEST_PROFILED and distinct.min() > 1 < len(distinct) else None


def choose_profiled(subject: Subject, order: pd.DataFrame, attacked: int) -> pd.DataFrame:
    """Texts that are not attacked, where there are enough."""
    next_ones = _profiled(order, attacked)
    # A folder whose results rest on those keeps them.
    if next_ones is not None and subject.holds_split("train", next_ones):
        return next_ones
    for rest in (_profiled(order, max(attacked, min(RESERVED, len(order) // 5))), next_ones):
        if rest is not None:
            return rest
    # Or else two texts of each class come first, however rare it is.
    pairs = order.drop_duplicates(["label", "text"]).groupby("label").head(2)
    return pd.concat([pairs, order.drop(pairs.index)])[:PROFILED]


def _audit(subject: Subject) -> None:
    rows = subject.rows.assign(source_row=subject.rows.index)
    if rows.groupby("label")["text"].nunique().min() < 2:
        rare = rows[rows["label"] == rows.groupby("label")["text"].nunique().idxmin()]
        raise UserError(f"Row {rare.index[0]} is the only text of its class. Each class needs two.")
    order = shuffled(rows, seed=0).set_index("source_row")
    attacked = order[: subject.arguments.examples]
    profiled = choose_profiled(subject, order, len(attacked))
    subject.write_split("test", attacked)
    subject.write_split("train", profiled)
    subject.describe_data(validation_share=0.2, drop_tested=False)
    subject.attack(len(attacked))
    subject.settings["text"]["shared_mib"] = 0
    attacks = subject.available_attacks()
    settings = subject.with_table(["Standard"], attacks)
    if profiled["text"].nunique() >= FEWEST_PROFILED:
        settings["targets"][PROFILE] = {"classifiers": [NAME], "attack": attacks[0]}
    else:
        print(f"No layer profile: it needs {FEWEST_PROFILED} distinct texts.")
    subject.publish(settings)
