"""Tables of prompts: a column for each role, and a row for each distinct prompt."""

import hashlib
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from layerwise.data.prepare.splits import column_batches, read_columns
from layerwise.errors import UserError
from layerwise.settings.decoders import PromptLayout


def draw_prompts(
    layout: PromptLayout, table: Path | None, targets: dict[str, str] | None = None
) -> pd.DataFrame:
    """From a Parquet `table`, or else from the layout's templates."""
    if table is None:
        made_up = [
            {role: text.replace("{subject}", subject) for role, text in template.items()}
            for subject in layout.subjects
            for template in layout.templates
        ]
        rows = pd.DataFrame(made_up).rename_axis("row_id").reset_index()
        sample = rows.iloc[_draw(rows["prompt"].map(_digest), layout.size)].reset_index(drop=True)
    else:
        sample = _read_sample(table, layout, targets)
    if "response" in sample:
        sample["response"] = sample["response"].map(_first_answer)
    return sample


def _digest(prompt: Any) -> bytes:
    """Of one text, or of a conversation's turns."""
    turns = [prompt] if isinstance(prompt, str) else prompt
    return hashlib.sha256(repr(turns).encode()).digest()


def _draw(digests: pd.Series, size: int | None) -> NDArray[np.intp]:
    """The places of a seeded sample of the distinct prompts."""
    if digests.empty:
        raise UserError("The table of prompts is empty. Check its `where`.")
    return np.asarray(digests.drop_duplicates().sample(frac=1, random_state=0)[:size].index)


def _read_sample(file: Path, layout: PromptLayout, targets: dict[str, str] | None) -> pd.DataFrame:
    """Only the drawn rows are held in memory, since a table of chats may take gigabytes."""
    columns = {str(role): name for role, name in layout.columns.items()}
    filters = {f"where {column}": column for column in layout.where}
    key = {"target": layout.target_key} if layout.target_key else {}
    rows = read_columns(file, filters | key)
    rows["digest"] = [
        _digest(prompt)
        for batch in column_batches(file, {"prompt": columns["prompt"]})
        for prompt in batch["prompt"].to_pylist()
    ]
    for column, value in layout.where.items():
        rows = rows[rows[f"where {column}"].astype(str) == value]
    sample = read_columns(file, columns | key, _draw(rows["digest"], layout.size))
    if targets is not None and key:
        if unknown := set(rows["target"]) - set(targets):
            raise UserError(f"The file of targets has no entry for '{min(unknown)}'.")
        sample["target"] = sample["target"].map(targets)
    return sample


def _first_answer(cell: Any) -> str:
    if isinstance(cell, str):
        return cell
    return str(next(message["content"] for message in cell if message["role"] == "assistant"))
