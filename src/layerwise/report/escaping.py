"""Users' text stays text in every format that we write."""

import re

import pandas as pd

_LATEX = {character: f"\\{character}" for character in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",
    "]": "{]}",
    "*": "{*}",
    "\n": " ",
}


def latex(text: str) -> str:
    return text.translate(str.maketrans(_LATEX))


def markdown(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|&~$#]", r"\\\g<0>", " ".join(text.splitlines()))


def csv_text(rows: pd.DataFrame) -> str:
    """Text that a spreadsheet would run as a formula gets an apostrophe."""

    def inert(cell: object) -> object:
        is_formula = isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@"))
        return f"'{cell}" if is_formula else cell

    return str(rows.map(inert).to_csv(index=False, float_format="%.6g", lineterminator="\n"))
