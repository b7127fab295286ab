"""A hub data set as a user's table."""

import json
from pathlib import Path

import pandas as pd
import pyarrow.parquet as pq

from layerwise.data.fetch.datasets import fetch_dataset
from layerwise.data.fetch.tables import read_table
from layerwise.data.prepare.labels import class_numbers
from layerwise.errors import UserError
from layerwise.settings.sources import DataSource


def hub_table(name: str, split: str, classes: list[str]) -> pd.DataFrame:
    """Fetched once. Labels get the hub's names for them, where the model knows those names."""
    hub, _, subset = name.partition(":")
    file = Path("hub", subset, f"{split}.parquet")
    if not (record := file.with_suffix(".json")).exists():
        file.parent.mkdir(parents=True, exist_ok=True)
        source = DataSource(hub=hub, subset=subset or None)
        revision = fetch_dataset(source, [split], file.parent, checkpoints=Path("hub"))
        record.write_text(json.dumps(revision), encoding="utf-8")
    table = read_table(file)
    features = json.loads((pq.read_schema(file).metadata or {}).get(b"huggingface", "{}"))
    for heading, feature in features.get("info", {}).get("features", {}).items():
        if not isinstance(feature, dict) or not feature.get("names"):
            continue
        column, names = heading.casefold(), pd.Series(feature["names"], dtype="str")
        if (table[column] == "-1").all():
            raise UserError(
                f"The '{split}' split of {name} has no labels. Choose another with --split."
            )
        if class_numbers(names, classes).notna().all():
            table[column] = table[column].replace(names.rename(index=str).to_dict())
    return table
