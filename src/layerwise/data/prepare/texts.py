"""Labelled texts as train, validation and test splits."""

from pathlib import Path
from string import punctuation, whitespace

import pandas as pd

from layerwise.data.prepare.labels import class_numbers, cleaned
from layerwise.data.prepare.splits import (
    cut,
    read_columns,
    require_two_classes,
    shuffled,
    stratified_order,
)
from layerwise.errors import UserError, suggest
from layerwise.settings.data import TextLayout

FIRST_HUMAN_TURN = r"(?s)Human:(.*?)(?:\n\nAssistant:|$)"


def split_texts(dataset: Path, layout: TextLayout) -> tuple[dict[str, pd.DataFrame], int]:
    """Each split's `row_id, text, [pair,] label`, and how many rows are left out."""
    seed = layout.split_seed
    train, dropped = read_texts(dataset, layout.train_split, layout)
    identity = ["text", "pair"] if layout.pair_column else ["text"]
    require_two_classes(train, layout.train_split)
    if layout.test_split is None:
        train, test = cut(train, layout.test_share, seed, identity)
    else:
        test, dropped_from_test = read_texts(dataset, layout.test_split, layout)
        require_two_classes(test, layout.test_split)
        dropped += dropped_from_test
    kept = train[["label"]]
    if layout.drop_tested:
        # An index of all training texts would copy each of them into a Python string.
        alike = train[train["text"].isin(test["text"])]
        tested = alike.index[alike.set_index(identity).index.isin(test.set_index(identity).index)]
        kept, dropped = kept.drop(tested), dropped + len(tested)
    drawn = kept.index[stratified_order(kept["label"], seed)[: layout.train_size]]
    train = train.loc[drawn].reset_index(drop=True)
    train, validation = cut(train, layout.validation_share, seed, identity)
    splits = {"train": train, "validation": validation, "test": test}
    return splits, dropped


def read_texts(dataset: Path, split: str, layout: TextLayout) -> tuple[pd.DataFrame, int]:
    """A split's rows, and how many the layout leaves out."""
    texts = {"text": layout.text_column}
    if layout.pair_column:
        texts["pair"] = layout.pair_column
    given = read_columns(dataset / f"{split}.parquet", {**texts, "label": layout.label_column})
    rows = given[~cleaned(given["label"]).isin(cleaned(pd.Series(layout.drop_labels)))]
    for column in texts:
        rows = rows.assign(**{column: rows[column].fillna("").astype(str)})
        if layout.first_human_turn:
            rows[column] = rows[column].str.extract(FIRST_HUMAN_TURN)[0].fillna("").str.strip()
        if layout.strip_final_punctuation:
            rows[column] = rows[column].str.rstrip(punctuation + whitespace)
        empty = (rows[column] == "") | rows[column].str.isspace()
        if empty.any() and not layout.drop_empty:
            raise UserError(
                f"Row {rows['row_id'][empty].iloc[0]} of the {split} split has no "
                f"'{texts[column]}'. Fill it in, or set `drop_empty: true`."
            )
        rows = rows[~empty]
    others = (
        read_columns(file, {"label": layout.label_column})["label"]
        for file in dataset.glob("*.parquet")
        if file.stem != split and file.stem in (layout.train_split, layout.test_split)
    )
    labels = class_numbers(rows["label"], layout.labels, *others)
    if labels.isna().any():
        row = rows[labels.isna()].iloc[0]
        raise UserError(
            f"Row {row['row_id']} of the {split} split has the unknown label '{row['label']}'. "
            f"{suggest(str(row['label']), layout.labels)} Or list it in `drop_labels`."
        )
    return rows.assign(label=labels.astype("int64")), len(given) - len(rows)


def sample_texts(
    rows: pd.DataFrame, examples: int, seed: int, label: int | None = None, shortest: int = 5
) -> pd.DataFrame:
    """The texts that every defence is attacked on: a filter's flagged ones, or else long ones."""
    is_long = rows["text"].str.split().str.len() >= shortest
    eligible = rows[is_long if label is None else rows["label"] == label]
    if len(eligible) < examples:
        kind = f"have {shortest} words or more" if label is None else "are flagged"
        raise UserError(
            f"{examples} texts are to be attacked, but only {len(eligible)} {kind}. Lower "
            "`examples`."
        )
    return shuffled(eligible, seed, examples)
