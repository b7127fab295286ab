"""Each word attack, against a model that is large enough to be the limit."""

from collections.abc import Iterator

from benchmarks.engines import RECIPES, both_engines
from benchmarks.studies import Bench
from benchmarks.timing import ON_GPU, Row


def rows(bench: Bench) -> Iterator[Row]:
    bench, counts = (bench, (20, 200)) if ON_GPU else (bench.on("words.yaml"), (3, 30))
    for attack in RECIPES:
        yield from both_engines(bench, bench.classifier(), "Standard", attack, counts)
