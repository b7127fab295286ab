"""The table of verdicts."""

from typing import Any

import pandas as pd

from layerwise.report.tables import cell
from layerwise.settings.base import PROTOCOLS


def evidence(row: Any) -> str:
    """The weakest case's effect, and the reason for the verdict."""
    against = f" against {row.against}" if row.against else ""
    effect = "" if pd.isna(row.value) else f"{cell(row, '+.1f')} {row.unit}{against}, {row.model}"
    return "; ".join(filter(None, [effect, row.reason]))


def claims_table(numbers: pd.DataFrame) -> pd.DataFrame:
    rows = []
    for _, claim in numbers.groupby("metric", sort=False):
        first, row = claim.iloc[0], dict[str, str]()
        for protocol, each in zip(PROTOCOLS, claim.itertuples(), strict=True):
            row |= {protocol.capitalize(): each.verdict, f"Effect, {protocol}": evidence(each)}
        smallest = f"{first['smallest']:g} {first['unit']}"
        rows.append(
            {"Claim": first["says"], "Target": first["target"], **row, "Smallest effect": smallest}
        )
    return pd.DataFrame(rows)
