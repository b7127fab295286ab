"""A user's table as text cells, from CSV, TSV, JSON Lines, Parquet or xlsx.

Nothing is retyped. Headers are put in lower case, and each row keeps its number in the file.
"""

import csv
import json
import zipfile
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from statistics import mode
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
lazy import openpyxl

from layerwise.data.fetch.separated import Rows, filled, separated_rows
from layerwise.errors import UserError, require_known

SUFFIXES = [".csv", ".tsv", ".txt", ".jsonl", ".ndjson", ".parquet", ".xlsx"]
MOST_BYTES = 256 * 2**20
HEADER_WITHIN = 20
TEXT_NAMES = {"text", "sentence", "review", "content", "message", "comment", "tweet", "body", "sms"}
LABEL_NAMES = {"label", "labels", "class", "category", "sentiment", "target", "gold"}


def read_table(file: Path, sheet: str | None = None) -> pd.DataFrame:
    """The index holds the row numbers."""
    kind = file.suffix.lower()
    require_known("kind of file", kind, SUFFIXES)
    _require_small(file, file.stat().st_size)
    if kind == ".parquet":
        table = _parquet(file)
    elif kind == ".xlsx":
        table = _under_header(file, _sheet(file, sheet))
    elif kind in (".jsonl", ".ndjson"):
        table = _json_lines(file)
    else:
        csv.field_size_limit(MOST_BYTES)
        table = _under_header(file, separated_rows(file, _text_of(file)))
    if table.empty:
        raise UserError(f"{file} holds no rows.")
    return table


def _require_small(file: Path, size: int) -> None:
    if size > MOST_BYTES:
        raise UserError(
            f"{file} holds {size >> 20} MiB, and the limit is {MOST_BYTES >> 20}. Use a sample."
        )


def _text_of(file: Path) -> str:
    raw = file.read_bytes()
    try:
        text = raw.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = raw.count(b"\n", 0, error.start) + 1
        raise UserError(
            f"{file} is not UTF-8 text, from row {line} on. Save it as UTF-8."
        ) from None
    if "\0" in text:
        raise UserError(f"{file} holds NUL bytes, so it is not UTF-8 text. Save it as UTF-8.")
    return text


def _width(cells: list[str]) -> int:
    return max((at + 1 for at, cell in enumerate(cells) if cell.strip()), default=0)


def _under_header(file: Path, rows: Rows) -> pd.DataFrame:
    """Of the first rows as wide as the data, the header is one with a usual name, or the first."""
    widths = Counter(_width(cells) for _, cells in rows)
    usual = max(widths, key=lambda width: (width > 1, widths[width]), default=0)
    if usual < 2:
        raise UserError(f"{file} needs a column of texts and a column of labels.")
    wide = [at for at, (_, cells) in enumerate(rows[:HEADER_WITHIN]) if _width(cells) >= usual]
    # A label such as "comment" recurs, and a column's name does not.
    seen = Counter(_name(cell) for _, cells in rows[:1000] for cell in cells)
    usual_names = {name for name in TEXT_NAMES | LABEL_NAMES if seen[name] == 1}
    named = (at for at in wide if {_name(cell) for cell in rows[at][1]} & usual_names)
    start = next(named, next(iter(wide), 0))
    header, body = rows[start][1], rows[start + 1 :]
    # In text, even an empty cell too many shows that the cells before it have moved along.
    written = max(len(header), mode(len(cells) for _, cells in rows))
    header = header[: _width(header)]
    for number, cells in body:
        if _width(cells) > len(header) or (file.suffix.lower() != ".xlsx" and len(cells) > written):
            raise UserError(
                f"Row {number} of {file} has {len(cells)} cells, and the header {len(header)}. "
                "Put quotation marks around a text that holds the separator."
            )
    names = [_name(cell) or f"column {at + 1}" for at, cell in enumerate(header)]
    padded = [(cells + [""] * len(names))[: len(names)] for _, cells in body]
    return _frame(file, padded, [number for number, _ in body], names)


def _name(cell: str) -> str:
    return cell.strip().casefold()


def _frame(file: Path, cells: list[Any], numbers: Iterable[int], names: list[str]) -> pd.DataFrame:
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise UserError(f"{file} has two columns named '{repeated[0]}'. Rename one.")
    return pd.DataFrame(cells, list(numbers), names, dtype="str")


def _cell(value: object) -> str:
    return "" if value is None else str(value)


def _sheet(file: Path, name: str | None) -> Rows:
    try:
        with zipfile.ZipFile(file) as archive:
            _require_small(file, sum(member.file_size for member in archive.infolist()))
        book = openpyxl.load_workbook(file, read_only=True, data_only=True)
    except (zipfile.BadZipFile, KeyError, OSError) as error:
        raise UserError(
            f"{file} is no readable xlsx workbook. Save it again, without a password."
        ) from error
    sheets = {}
    for sheet in book.worksheets:
        # Some programs state a wrong size, which would cut rows off.
        sheet.reset_dimensions()
        sheets[sheet.title] = filled(enumerate(([*map(_cell, row)] for row in sheet.values), 1))
    book.close()
    if name:
        require_known("sheet", name, sheets)
        return sheets[name]
    tables = [
        title for title, rows in sheets.items() if sum(_width(cells) > 1 for _, cells in rows) > 1
    ]
    if len(tables) > 1:
        raise UserError(
            f"{file} has several sheets with tables: {', '.join(tables)}. Choose one with --sheet."
        )
    return sheets[tables[0]] if tables else []


def _json_lines(file: Path) -> pd.DataFrame:
    rows = {}
    for number, line in enumerate(_text_of(file).split("\n"), 1):
        if line.strip():
            try:
                pairs = json.loads(line, parse_int=str, parse_float=str).items()
                json.dumps(dict(pairs), ensure_ascii=False).encode()
            except UnicodeEncodeError:
                raise UserError(f"Row {number} of {file} holds half of a character.") from None
            except ValueError, AttributeError, RecursionError:
                raise UserError(f"Row {number} of {file} is not one JSON object.") from None
            rows[number] = {_name(key): _cell(value) for key, value in pairs}
            if len(rows[number]) < len(pairs):
                raise UserError(f"Row {number} of {file} has two keys that differ only in case.")
    names = list(dict.fromkeys(name for row in rows.values() for name in row))
    return _frame(
        file, [[row.get(name, "") for name in names] for row in rows.values()], rows, names
    )


def _parquet(file: Path) -> pd.DataFrame:
    try:
        metadata = pq.read_metadata(file)
        _require_small(
            file, sum(metadata.row_group(n).total_byte_size for n in range(metadata.num_row_groups))
        )
        table = pq.read_table(file)
    except (pa.ArrowException, OSError) as error:
        raise UserError(f"{file} is no readable Parquet file: {error}") from error
    columns = ([_cell(value) for value in column.to_pylist()] for column in table.columns)
    rows = filled(enumerate(map(list, zip(*columns, strict=True)), 1))
    names = [_name(each) for each in table.column_names]
    return _frame(file, [cells for _, cells in rows], (number for number, _ in rows), names)
