"""Seeded orders and cuts that keep the classes in proportion."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import ArrayLike, NDArray

from layerwise.data.fetch.parquet import batches_of
from layerwise.errors import UserError, require_known


def stratified_order(labels: ArrayLike, seed: int) -> NDArray[np.intp]:
    """A shuffle that starts with one row of each class and then keeps them in proportion.

    Every prefix is therefore a fair sample, and a larger sample contains a smaller one.
    """
    generator = np.random.default_rng(seed)
    shuffle = generator.permutation(len(np.asarray(labels)))
    by_class = pd.Series(shuffle).groupby(np.asarray(labels)[shuffle])
    position = by_class.cumcount() / by_class.transform("size")
    return np.asarray(shuffle[np.argsort(position.to_numpy(), kind="stable")])


def cut(
    rows: pd.DataFrame, share: float, seed: int, identity: list[str]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The rest and the held-out share. Rows that agree in `identity` stay on one side."""
    group = rows.groupby(identity, sort=False).ngroup().to_numpy()
    labels = rows["label"].groupby(group).first()
    size = max(round(share * len(labels)), labels.nunique())
    held_out = np.isin(group, stratified_order(labels, seed)[:size])
    if set(rows["label"][~held_out]) != set(labels):
        raise UserError(
            f"{len(labels)} distinct rows are too few to hold out {share:.0%} and still train on "
            "every class. Add rows to the smallest class."
        )
    return rows[~held_out], rows[held_out]


def shuffled(rows: pd.DataFrame, seed: int, size: int | None = None) -> pd.DataFrame:
    return rows.iloc[stratified_order(rows["label"], seed)[:size]].reset_index(drop=True)


def read_columns(
    file: Path, columns: dict[str, str], places: NDArray[np.intp] | None = None
) -> pd.DataFrame:
    """`columns` maps our names to the file's, in any letter case. `places` picks rows.

    `row_id` is the row's place in the file, or its number in the user's file that this came from.
    """
    wanted = _spelt_as_in(file, columns)
    wanted |= {"row_id": "source_row"} if "source_row" in pq.read_schema(file).names else {}
    if places is None:
        empty = pq.read_schema(file).empty_table().select(list(wanted.values()))
        table = pa.Table.from_batches(
            column_batches(file, wanted), empty.rename_columns(list(wanted)).schema
        )
        places = np.arange(len(table))
    else:
        table = _take(column_batches(file, wanted), places)
    rows: pd.DataFrame = table.replace_schema_metadata().to_pandas()
    if "row_id" not in rows:
        rows.insert(0, "row_id", places)
    return rows


def column_batches(file: Path, columns: dict[str, str]) -> Iterator[pa.RecordBatch]:
    """The columns under our names, a few rows at a time."""
    theirs = list(_spelt_as_in(file, columns).values())
    for batch in batches_of(file, theirs):
        yield batch.select(theirs).rename_columns(list(columns))


def _take(batches: Iterator[pa.RecordBatch], places: NDArray[np.intp]) -> pa.Table:
    ordered, parts, start = np.sort(places), [], 0
    for batch in batches:
        first, last = ordered.searchsorted([start, start + len(batch)])
        parts.append(batch.take(ordered[first:last] - start))
        start += len(batch)
    return pa.Table.from_batches(parts).take(ordered.searchsorted(places))


def _spelt_as_in(file: Path, columns: dict[str, str]) -> dict[str, str]:
    names = pq.read_schema(file).names
    spelt = {name.casefold(): name for name in names}
    for column in columns.values():
        require_known(f"column of the {file.stem} split", column.casefold(), spelt)
    return {
        ours: theirs if theirs in names else spelt[theirs.casefold()]
        for ours, theirs in columns.items()
    }


def require_two_classes(rows: pd.DataFrame, split: str) -> None:
    """With fewer, a constant answer would be both accurate and robust."""
    if (classes := rows["label"].nunique()) < 2:
        holds = "one class" if classes else "no rows"
        raise UserError(f"The {split} split holds {holds}. It needs at least two classes.")
