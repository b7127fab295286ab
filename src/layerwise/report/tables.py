"""Tidy numbers as tables for people."""

import math
from typing import Any

import pandas as pd

from layerwise.report import escaping
from layerwise.report.masking import FLAGS

ROW_NAMES = ["model", "dataset", "method"]


def cell(number: Any, style: str = ".1f") -> str:
    """`value (low-high) [the paper's value]`."""
    if math.isnan(number.value):
        return "undefined"
    text = f"{number.value:{style}}"
    if not math.isnan(number.low):
        dash = "\N{EN DASH}" if number.low >= 0 and "+" not in style else " to "
        text += f" ({number.low:{style}}{dash}{number.high:{style}})"
    return text if math.isnan(number.published) else f"{text} [{number.published:g}]"


def widen(
    numbers: pd.DataFrame, columns: dict[str, tuple[str, str]], style: str = ".1f"
) -> pd.DataFrame:
    """A row for each model, data set and method. `columns` maps headings to (metric, protocol)."""
    rows = []
    for names, group in numbers.groupby(ROW_NAMES, sort=False):
        cells = {(each.metric, each.protocol): cell(each, style) for each in group.itertuples()}
        rows.append(
            dict(zip(("Model", "Data", "Method"), names, strict=True))
            | {heading: cells.get(key, "") for heading, key in columns.items()}
            | {"Flags": ", ".join(raised_flags(group))}
        )
    table = pd.DataFrame(rows)
    return table if numbers["metric"].isin(FLAGS).any() else table.drop(columns="Flags")


def raised_flags(numbers: pd.DataFrame) -> list[str]:
    raised = {metric.partition("@")[0] for metric in numbers["metric"][numbers["value"] == 1]}
    return [words for metric, words in FLAGS.items() if metric in raised]


def as_markdown(table: pd.DataFrame, title: str, notes: list[str]) -> str:
    def line(cells: Any) -> str:
        return "| " + " | ".join(map(escaping.markdown, cells)) + " |\n"

    rows = [table.columns, ["---"] * table.shape[1], *table.to_numpy()]
    paragraphs = [f"**{escaping.markdown(title)}**\n", "".join(map(line, rows))]
    return "\n".join(paragraphs + [f"{escaping.markdown(note)}\n" for note in notes])


def as_latex(table: pd.DataFrame, title: str, notes: list[str]) -> str:
    def line(cells: Any) -> str:
        return (
            " & ".join(escaping.latex(each).replace("\N{EN DASH}", "--") for each in cells) + r" \\"
        )

    lines = [
        "% Needs the booktabs and adjustbox packages.",
        r"\begin{table}",
        r"\centering",
        rf"\caption{{{escaping.latex(' '.join([f'{title}.', *notes]))}}}",
        r"\begin{adjustbox}{max width=\linewidth}",
        rf"\begin{{tabular}}{{{'l' * table.shape[1]}}}",
        *(r"\toprule", line(table.columns), r"\midrule", *map(line, table.to_numpy())),
        *(r"\bottomrule", r"\end{tabular}", r"\end{adjustbox}", r"\end{table}"),
    ]
    return "\n".join(lines) + "\n"


def ensemble_table(numbers: pd.DataFrame) -> pd.DataFrame:
    """Clean accuracy, each attack's robust accuracy, and the leading audit's black-box part."""
    protocols = numbers["protocol"][numbers["metric"] == "clean_acc"]
    columns = {"Clean": ("clean_acc", protocols.max())}
    robust = numbers[numbers["metric"].str.fullmatch("robust_acc(@.*)?")]
    for each in robust.sort_values("protocol", kind="stable").itertuples():
        columns[f"{each.attack}, {each.protocol}"] = (each.metric, each.protocol)
        if (each.metric, each.protocol) == ("robust_acc", "audited"):
            columns[f"{each.attack}, black box only"] = ("robust_acc_black_box", "audited")
    return widen(numbers, columns)
