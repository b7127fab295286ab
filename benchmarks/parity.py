"""Whether our stock recipes and real TextAttack agree, on 200 real texts."""

from collections.abc import Iterator

from benchmarks.engines import RECIPES, both_engines
from benchmarks.studies import Bench
from benchmarks.timing import Row


def rows(bench: Bench) -> Iterator[Row]:
    bench = bench.on("parity.yaml")
    for attack in RECIPES:
        yield from both_engines(bench, bench.classifier(), "Standard", attack, [200])
