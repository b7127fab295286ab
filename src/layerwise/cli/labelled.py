"""Finding the texts and labels in a user's table, and matching the labels to a model's."""

import re

import pandas as pd

from layerwise.data.fetch.tables import LABEL_NAMES, TEXT_NAMES
from layerwise.data.prepare.labels import class_numbers
from layerwise.errors import UserError, require_known, suggest

MOST_CHARACTERS = 20_000


def _choose(role: str, given: str | None, table: pd.DataFrame, *guesses: list[str]) -> str:
    """The column that the user names, or else the first guess that leaves exactly one."""
    if given:
        require_known("column", given.strip().casefold(), table.columns)
        return given.strip().casefold()
    for guess in guesses:
        if len(guess) == 1:
            return guess[0]
    raise UserError(
        f"It is not clear which column holds the {role}s: {', '.join(table.columns)}. "
        f"Name it with --{role}-column."
    )


def labelled_texts(
    table: pd.DataFrame,
    classes: list[str],
    text_column: str | None = None,
    label_column: str | None = None,
) -> pd.DataFrame:
    """`text` and `label`, for every row of `table`."""
    named = [name for name in table if name in LABEL_NAMES]
    fitting = [name for name in named or table if class_numbers(table[name], classes).notna().all()]
    label = _choose("label", label_column, table, named, fitting)
    if class_numbers(pd.Series([label]), classes).notna().all():
        raise UserError(
            "The first row is an example, not a header. Add a header such as `text,label`."
        )
    rest = [name for name in table if name != label]
    wordy = [name for name in rest if table[name].str.strip().str.contains(" ").mean() > 0.5]
    text = _choose(
        "text", text_column, table, [each for each in rest if each in TEXT_NAMES], rest, wordy
    )

    numbers, lengths = class_numbers(table[label], classes), table[text].str.len()
    if (empty := table[text].str.strip() == "").any():
        raise UserError(
            f"Row {empty.idxmax()} has no text in '{text}'. Fill it in, or delete the row."
        )
    if lengths.max() > MOST_CHARACTERS:
        raise UserError(
            f"Row {lengths.idxmax()} has {lengths.max():,} characters, and the limit is "
            f"{MOST_CHARACTERS:,}."
        )
    if numbers.isna().any():
        raise UserError(_unknown_label(numbers.isna().idxmax(), table[label], classes))
    if numbers.nunique() < 2:
        raise UserError(
            f"Every row, from {table.index[0]} to {table.index[-1]}, has the label "
            f"'{table[label].iloc[0]}'. Accuracy needs at least two classes."
        )
    return pd.DataFrame({"text": table[text], "label": numbers.astype("int64")})


def _unknown_label(row: int, labels: pd.Series, classes: list[str]) -> str:
    if not labels[row].strip():
        return f"Row {row} has no label. Fill it in, or delete the row."
    unnamed = all(re.fullmatch(r"label_\d+", name.casefold()) for name in classes)
    hint = "The model's outputs have no names." if unnamed else suggest(labels[row], classes)
    return (
        f"Row {row} has the unknown label '{labels[row]}'. {hint} To use your own names, give the "
        "class of each of the model's outputs, in order, with --labels."
    )
