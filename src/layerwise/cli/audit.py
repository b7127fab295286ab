"""`layerwise audit`: how robust is a classifier?"""

from argparse import Namespace

import pandas as pd

from layerwise.cli.subject import NAME, Subject
from layerwise.data.prepare.splits import shuffled
from layerwise.errors import UserError

PROFILED = 1250
"""Texts for the layer profile, of which a fifth are held out."""
FEWEST_PROFILED = 50


def audit(arguments: Namespace) -> None:
    subject = Subject(arguments)
    rows = subject.rows.assign(source_row=subject.rows.index)
    if rows.groupby("label")["text"].nunique().min() < 2:
        rare = rows[rows["label"] == rows.groupby("label")["text"].nunique().idxmin()]
        raise UserError(f"Row {rare.index[0]} is the only text of its class. Each class needs two.")
    order = shuffled(rows, seed=0).set_index("source_row")
    attacked, rest = order[: arguments.examples], order[arguments.examples :][:PROFILED]
    # The profile is of texts that are not attacked, where there are enough.
    enough = (
        len(rest) >= FEWEST_PROFILED
        and rest.groupby("label")["text"].nunique().min() > 1 < rest["label"].nunique()
    )
    # Or else two texts of each class come first, however rare it is.
    pairs = order.drop_duplicates(["label", "text"]).groupby("label").head(2)
    profiled = rest if enough else pd.concat([pairs, order.drop(pairs.index)])[:PROFILED]
    subject.write_split("test", attacked)
    subject.write_split("train", profiled)
    subject.describe_data(validation_share=0.2, drop_tested=False)
    subject.attack(len(attacked))
    subject.settings["text"]["shared_mib"] = 0
    attacks = subject.available_attacks()
    settings = subject.with_table(["Standard"], attacks)
    if profiled["text"].nunique() >= FEWEST_PROFILED:
        settings["targets"]["smaat_fig4"] = {"classifiers": [NAME], "attack": attacks[0]}
    else:
        print(f"No layer profile: it needs {FEWEST_PROFILED} distinct texts.")
    subject.publish(settings)
