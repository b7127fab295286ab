"""Reading class labels, and telling whether predictions beat chance."""

import pandas as pd


def cleaned(labels: pd.Series) -> pd.Series:
    """Without what a spreadsheet changes: letter case, spaces, and 1 saved as 1.0."""
    folded = labels.astype(str).str.strip().str.casefold()
    return folded.str.replace(r"^(\d+)[.,]0*$", r"\1", regex=True)


def class_numbers(labels: pd.Series, classes: list[str], *others: pd.Series) -> pd.Series:
    """By name or by position, whichever reads more labels. NaN for the rest.

    Names that are digits can make both read them all. Then the `others` splits' labels decide, and
    failing that, numbers are positions and text is names.
    """
    by_name = {name: number for number, name in enumerate(cleaned(pd.Series(classes)))}
    by_position = {str(number): number for number in range(len(classes))}
    own, *rest = (cleaned(each) for each in (labels, *others))

    def fit(reading: dict[str, int]) -> tuple[int, int, bool]:
        usual = (reading is by_position) == pd.api.types.is_numeric_dtype(labels)
        return own.isin(reading).sum(), sum(each.isin(reading).sum() for each in rest), usual

    return own.map(max(by_name, by_position, key=fit))


def balanced_accuracy(records: pd.DataFrame) -> float:
    return float(records.groupby("label")["clean_correct"].mean().mean())


def is_near_chance(records: pd.DataFrame) -> bool:
    """Within a tenth of the way from chance to perfect. A constant answer is trivially robust."""
    return bool(balanced_accuracy(records) < 0.1 + 0.9 / records["label"].nunique())
