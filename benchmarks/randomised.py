"""A word attack on each randomised defence. TextAttack's queries get our own defence's answers."""

from collections.abc import Iterator

from benchmarks.engines import both_engines
from benchmarks.studies import Bench
from benchmarks.timing import ON_GPU, Row


def rows(bench: Bench) -> Iterator[Row]:
    bench = bench if ON_GPU else bench.on("words.yaml")
    for method in ("SAFER", "TMD", "RSMI"):
        yield from both_engines(bench, bench.classifier("smaat_table2"), method, "pwws", (2, 20))
