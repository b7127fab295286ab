"""Measures the work that has an H100 target in docs/performance.md, and prints both.

Arguments go to `python -m benchmarks`.
"""

import re
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from benchmarks.timing import FILE

PAGE = Path(__file__).parents[1] / "docs/performance.md"


class Measure(NamedTuple):
    group: str
    rows: str
    """A pattern for the names of the group's rows."""
    show: Callable[[Any], str]


def _speed_up(row: Any) -> str:
    return f"{row.peer_s / row.ours_s:.1f}x"


def _share(row: Any) -> str:
    return f"{row.ceiling_s / row.ours_s:.0%} of the bare rate"


MEASURES = {
    "Word substitution": Measure(
        "words", r" on Standard .*, float32$", lambda row: f"{_speed_up(row)}, {_share(row)}"
    ),
    "LOTOS step": Measure(
        "ensembles", r"width 64: resnet18 (?:BN )?LOTOS$", lambda row: f"{row.ours_s * 1e3:.1f} ms"
    ),
    "TwoNN": Measure("twonn", r"^twonn 20000 ", _speed_up),
    "Caching representations": Measure("texts", r"^cache ", _share),
    "Image PGD": Measure("images", r"^PGD-", _speed_up),
}
"""By words of the work's name in the table."""


def targets() -> list[tuple[str, str, Measure]]:
    """The table's rows that have a target in their last column."""
    section = PAGE.read_text(encoding="utf-8").partition("## Targets")[2].partition("\n## ")[0]
    rows = [line.split("|")[1:-1] for line in section.splitlines() if line.startswith("|")][2:]
    return [
        (work.strip(), target.strip(), next(m for words, m in MEASURES.items() if words in work))
        for work, *_, target in rows
        if target.strip()
    ]


def beside_target(work: str, target: str, measure: Measure, timings: pd.DataFrame) -> str:
    rows = (row for row in timings.itertuples() if re.search(measure.rows, row.name))
    measured = [f"  {measure.show(row)}  ({row.name}; {row.device})" for row in rows]
    return "\n".join([f"{work}. Target on an H100: {target}", *(measured or ["  not measured"])])


def main() -> None:
    reports, failures = [], 0
    for work, target, measure in targets():
        command = [sys.executable, "-m", "benchmarks", measure.group, "--study", "paper"]
        # The text groups download their models. The others can be timed without a network.
        failed = subprocess.run([*command, *sys.argv[1:]], check=False).returncode != 0
        timings = pd.DataFrame() if failed else pd.read_csv(FILE)
        reports.append(beside_target(work, target, measure, timings))
        failures += failed
    print("", *reports, sep="\n")
    sys.exit(failures)


if __name__ == "__main__":
    main()
