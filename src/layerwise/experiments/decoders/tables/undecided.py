"""Attempts on a decoder for which there is no verdict."""

lazy import pandas as pd


def undecided(records: pd.DataFrame) -> pd.Series:
    """Records without the column have a verdict in every row."""
    return records.reindex(columns=["undecided"])["undecided"].eq(True)
