"""Training, embedding, poisoning, and exact search, whose memory must not grow with the corpus."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import torch

from benchmarks.studies import SIZES, Bench
from benchmarks.timing import DEVICE, Row, timed
from layerwise.experiments.geometry.cache import STREAMED_ROWS, stream_layer, write_layers
from layerwise.jobs.job import Job
from layerwise.runtime.kernels import dense
from layerwise.search.ranking import best_passages

WIDTH, QUERIES = 768, 500


def rows(bench: Bench) -> Iterator[Row]:
    yield from searches()
    once, tenfold = map(bench.on, SIZES)
    for rule in ("train_retriever", "poison_corpus"):
        yield from (study.called(rule) for study in (once, tenfold))
    yield once.called("embed_corpus")


def searches() -> Iterator[Row]:
    torch.manual_seed(0)
    queries, part = torch.randn(QUERIES, WIDTH, device=DEVICE), torch.randn(10_000, WIDTH)
    with torch.no_grad():
        product = timed(
            partial(dense, queries, torch.randn(STREAMED_ROWS, WIDTH, device=DEVICE), None), 3
        ).seconds

    def rolled(count: int, first: int) -> Iterator[list[torch.Tensor]]:
        return ([part.roll(n, 1)] for n in range(first // len(part), count // len(part)))

    def search(job: Job) -> None:
        best_passages(queries, [stream_layer(job.out, "corpus", 0)], 100, job.progress)

    for count in (100_000, 1_000_000):
        with TemporaryDirectory(dir="results") as folder:
            job = Job(Path(folder, "out"), Path(folder), checkpoint_seconds=float("inf"))
            job.out.mkdir()
            write_layers(job, "corpus", count, partial(rolled, count))
            ours = timed(partial(search, job))
        yield Row(
            f"search {count} x {WIDTH}, {QUERIES} queries",
            ours,
            ceiling_s=product * count / STREAMED_ROWS,
        )
