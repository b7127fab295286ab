"""Reading class labels, and telling whether predictions beat chance."""

import pandas as pd


def _cleaned(labels: pd.Series) -> pd.Series:
    """A spreadsheet may save 1 as 1.0."""
    folded = labels.astype(str).str.strip().str.casefold()
    return folded.str.replace(r"^(\d+)[.,]0*$", r"\1", regex=True)


def class_numbers(labels: pd.Series, classes: list[str]) -> pd.Series:
    """By name in any letter case, or by position, whichever reads more labels. NaN for the rest.

    Where the names are digits and both read them all, a column of integers holds positions.
    """
    cleaned, names = _cleaned(labels), _cleaned(pd.Series(classes))
    by_name = cleaned.map({name: number for number, name in enumerate(names)})
    by_position = cleaned.map({str(number): number for number in range(len(classes))})
    integers = pd.api.types.is_integer_dtype(labels)
    return max((by_position, by_name) if integers else (by_name, by_position), key=pd.Series.count)


def balanced_accuracy(records: pd.DataFrame) -> float:
    return float(records.groupby("label")["clean_correct"].mean().mean())


def is_near_chance(records: pd.DataFrame) -> bool:
    """Within a tenth of the way from chance to perfect. A constant answer is trivially robust."""
    return bool(balanced_accuracy(records) < 0.1 + 0.9 / records["label"].nunique())
