"""A notebook's view of its target: the numbers to show, and where to put what it makes."""

import textwrap
from collections.abc import Sequence
from pathlib import Path

import pandas as pd
lazy from matplotlib.figure import Figure

from layerwise.report.escaping import csv_text
from layerwise.report.summary import FOR_PAIRING, TIDY, Summary
from layerwise.report.tables import as_latex, as_markdown

SHOWN_TABLE = "table.json"
"""The table as people read it, for the report."""


class Page:
    def __init__(self, summary: str, out: str) -> None:
        """`out` is the files' path without a suffix."""
        self.summary, self.out = Summary.load(Path(summary)), Path(out)
        self.numbers = self.summary.numbers

    def save_figure(self, figure: Figure) -> None:
        note = textwrap.wrap(self.summary.scale, int(14 * figure.get_figwidth()))
        # The title's blank lines keep room for the note.
        title = figure.suptitle(self.summary.title + "\n " * len(note), fontweight="bold")
        figure.get_axes()[0].annotate(
            "\n".join(note),
            (0.5, 0),
            xycoords=title,
            ha="center",
            va="bottom",
            size="small",
            style="italic",
            annotation_clip=False,
        ).set_in_layout(False)
        # Without a date, the same numbers give the same bytes.
        figure.savefig(self.out.with_suffix(".pdf"), metadata={"CreationDate": None})
        # The layout costs more than the drawing, and would be redone for the PNG and the notebook.
        figure.set_layout_engine("none")
        figure.savefig(self.out.with_suffix(".png"), dpi=130)
        self._finish(self.numbers.drop(columns=FOR_PAIRING, errors="ignore"))

    def save_table(self, table: pd.DataFrame, further: Sequence[str] = ()) -> None:
        """`further` columns follow the tidy ones in the CSV file."""
        summary = self.summary
        if self.numbers["published"].notna().any():
            summary.caption += " Square brackets hold the paper's values."
        notes = [note for note in (summary.caption, summary.scale) if note]
        self._write(".md", as_markdown(table, summary.title, notes))
        self._write(".tex", as_latex(table, summary.title, notes))
        table.to_json(self.out.with_name(SHOWN_TABLE), orient="split", index=False)
        self._finish(self.numbers[[*TIDY, *further]])

    def _finish(self, numbers: pd.DataFrame) -> None:
        self._write(".csv", csv_text(numbers))
        self.summary.save(self.out.parent)

    def _write(self, suffix: str, text: str) -> None:
        self.out.with_suffix(suffix).write_text(text, encoding="utf-8")
