"""Matching a checkpoint's outputs to a data set's classes."""

import re

import pandas as pd
from torch import Tensor

from layerwise.data.prepare.labels import balanced_accuracy, cleaned, is_near_chance
from layerwise.errors import UserError


def outputs_for(classes: list[str], checkpoint_labels: list[str]) -> list[int]:
    """For each class of the data set, the checkpoint's output."""
    ours, theirs = (cleaned(pd.Series(names)).tolist() for names in (classes, checkpoint_labels))
    if sorted(theirs) == sorted(ours):
        return [theirs.index(name) for name in ours]
    unnamed = all(re.fullmatch(r"(label_)?\d+", label) for label in theirs)
    if unnamed and len(theirs) == len(classes):
        return list(range(len(classes)))
    raise UserError(
        f"The checkpoint's outputs are {checkpoint_labels}, but the data set's classes are "
        f"{classes}. List the class of each output in `checkpoint_labels`."
    )


def require_above_chance(predictions: Tensor, labels: Tensor) -> None:
    records = pd.DataFrame(
        {"label": labels.tolist(), "clean_correct": (predictions == labels).tolist()}
    )
    if is_near_chance(records):
        accuracy, chance = balanced_accuracy(records), 1 / records["label"].nunique()
        raise UserError(
            f"The checkpoint's balanced accuracy is {accuracy:.0%}, and chance is {chance:.0%}. "
            "Most likely its outputs are in another order than the data set's classes: list them "
            "in `checkpoint_labels`, or with --labels. Otherwise it was trained for another task."
        )
