"""What the commands print."""

import textwrap

import pandas as pd

from layerwise.errors import printable
from layerwise.report.summary import Example, Summary
from layerwise.report.tables import ROW_NAMES, cell, raised_flags


def _accuracies(numbers: pd.DataFrame) -> str:
    lines, several = [], numbers.groupby(["model", "dataset"]).ngroups > 1
    for (model, dataset, method), rows in numbers.groupby(ROW_NAMES, sort=False):
        if several:
            lines.append(f"\n{printable(model)} on {printable(dataset)}")
        cells = {(each.metric, each.protocol): cell(each) for each in rows.itertuples()}
        attacks = [
            name.removeprefix("success_rate_")
            for name in rows["metric"].unique()
            if name.startswith("success_rate_")
        ]
        table = {"clean": "clean_acc", "clean, all texts": "clean_acc_all"} | {
            f"under {name}": f"aua_{name}" for name in attacks
        }
        lines.append(f"\n{f'{method}, % ({rows.n.iloc[0]} texts)':<30}{'audited':<22}published")
        lines += [
            f"  {label:<28}{cells[metric, 'audited']:<22}{cells[metric, 'published']}"
            for label, metric in table.items()
            if (metric, "audited") in cells
        ]
        lines.append(f"  Masking flags: {', '.join(raised_flags(rows)) or 'none'}")
        if truncated := rows["value"][rows["metric"] == "truncated_share"].iloc[0]:
            lines.append(f"  {truncated:.0f}% of the texts are longer than the model reads.")
    return "\n".join(lines)


def _example(example: Example) -> str:
    text = "".join(piece if was is None else f"[{was} -> {piece}]" for piece, was in example.pieces)
    return f"\n{printable(example.about)}\n" + textwrap.indent(
        textwrap.fill(printable(text), 96, max_lines=6), "  "
    )


def terminal_text(table: Summary, profile: Summary | None) -> str:
    parts = [_accuracies(table.numbers)]
    if profile:
        ids = profile.numbers[profile.numbers["metric"] == "id"].dropna(subset="value")
        by_layer = ", ".join(f"{each.layer}: {each.value:.1f}" for each in ids.itertuples())
        parts.append(f"\nIntrinsic dimension by layer: {by_layer}")
    return "\n".join([*parts, *map(_example, table.examples), ""])
