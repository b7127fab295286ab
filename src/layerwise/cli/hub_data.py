"""A hub data set as a user's table."""

import json
from pathlib import Path

import pandas as pd
import pyarrow.parquet as pq

from layerwise.data.fetch.tables import read_table
from layerwise.data.prepare.labels import class_numbers
from layerwise.errors import UserError


def hub_table(file: Path, name: str, classes: list[str]) -> pd.DataFrame:
    """A fetched split. Labels get the hub's names for them, where the model knows those names."""
    table = read_table(file)
    features = json.loads((pq.read_schema(file).metadata or {}).get(b"huggingface", "{}"))
    for heading, feature in features.get("info", {}).get("features", {}).items():
        if not isinstance(feature, dict) or not feature.get("names"):
            continue
        column, names = heading.casefold(), pd.Series(feature["names"], dtype="str")
        if (table[column] == "-1").all():
            raise UserError(
                f"The '{file.stem}' split of {name} has no labels. Choose another with --split."
            )
        if class_numbers(names, classes).notna().all():
            table[column] = table[column].replace(names.rename(index=str).to_dict())
    return table
