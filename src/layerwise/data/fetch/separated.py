"""Rows of separated text, whatever the separator and the use of quotation marks."""

import csv
import io
from collections import Counter
from collections.abc import Iterable
from itertools import dropwhile
from pathlib import Path
from typing import Any

from layerwise.errors import UserError

SEPARATORS = ",;\t|"

Rows = list[tuple[int, list[str]]]
"""Each row's number in the file, and its cells."""


def filled(rows: Iterable[tuple[int, list[str]]]) -> Rows:
    return [(number, cells) for number, cells in rows if any(cell.strip() for cell in cells)]


def separated_rows(file: Path, text: str) -> Rows:
    """The reading under which the most rows have one width."""
    text = text.replace("\r\n", "\n")
    dialects: list[tuple[str, Any]] = [
        (each, csv.QUOTE_MINIMAL) for each in SEPARATORS if each in text
    ]
    # Tab-separated files often hold bare quotation marks.
    dialects += [("\t", csv.QUOTE_NONE)] * ("\t" in text)
    readings, failures = [], []
    for separator, quoting in dialects:
        reader = csv.reader(
            io.StringIO(text, newline=""), delimiter=separator, quoting=quoting, strict=True
        )
        rows: Rows = []
        try:
            rows.extend(enumerate(reader, 1))
        except csv.Error:
            failures.append((_agreement(filled(rows))[1], len(rows) + 1))
        else:
            readings.append((filled(rows), separator))
    best, separator = max(readings, key=lambda each: _agreement(each[0]), default=([], ","))
    share, agreeing = _agreement(list(dropwhile(lambda row: len(row[1]) < 2, best)))
    if failures and (share < 0.9 or max(failures)[0] > agreeing):
        raise UserError(
            f"Row {max(failures)[1]} of {file} has a quotation mark that is not closed or not "
            "doubled."
        )
    _refuse_swallowed_rows(file, best, separator)
    return best


def _refuse_swallowed_rows(file: Path, rows: Rows, separator: str) -> None:
    """Two stray quotation marks make valid CSV of which one cell holds the rows between them."""
    known = {(at, cell) for _, cells in rows for at, cell in enumerate(cells) if cell}
    for number, cells in rows:
        for column, cell in enumerate(cells):
            lines = [line.split(separator) for line in cell.split("\n")] if "\n" in cell else []
            like_rows = sum(
                len(parts) == len(cells)
                and any(each in known for each in enumerate(parts) if each[0] != column)
                for parts in lines
            )
            if like_rows and like_rows >= len(lines) - 1:
                raise UserError(
                    f"A quotation mark in row {number} of {file} encloses lines that look like "
                    "rows. Close it, or save the table as JSON Lines or xlsx if they are one text."
                )


def _agreement(rows: Rows) -> tuple[float, int]:
    """The share of rows that have the commonest number of cells, and their count."""
    widths = Counter(len(cells) for _, cells in rows if len(cells) > 1)
    most = max(widths.values(), default=0)
    return round(most / max(len(rows), 1), 1), most
