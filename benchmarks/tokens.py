"""The token search on many prompts at once, beside one prompt at a time."""

from collections.abc import Iterator
from functools import partial

import pandas as pd

from benchmarks.ceiling import timed_with_ceiling
from benchmarks.studies import Bench
from benchmarks.timing import DEVICE, ON_GPU, Row, timed
from layerwise.experiments.filters.suffixes import SuffixEngine
from layerwise.experiments.text.plan import STANDARD
from layerwise.experiments.text.steps import AttackTexts
from layerwise.models.text import Classifier
from layerwise.runtime.precision import compute_dtype
from layerwise.search.scores import margin_lost
from layerwise.search.victim import Victim


def rows(bench: Bench) -> Iterator[Row]:
    bench = bench if ON_GPU else bench.on("tenfold.yaml")
    runs = bench.classifier("smaat_table3")
    spec = bench.ready(runs.attacked(runs.trained(STANDARD), "gcg")[0], AttackTexts)
    victim = Victim(Classifier.load(spec.classifier).to(DEVICE), compute_dtype("auto", DEVICE))
    engine, sample = SuffixEngine(spec, victim), pd.read_parquet(spec.sample / "sample.parquet")

    def search(prompts: pd.DataFrame, together: int) -> None:
        victim.forget()
        for start in range(0, len(prompts), together):
            part = prompts[start:][:together]
            engine.attack(list(part["text"]), list(part["label"]), margin_lost)

    search(sample[:1], 1)
    for prompts in (sample[: len(sample) // 10], sample):
        peer = timed(partial(search, prompts, 1))
        ours, bare = timed_with_ceiling(partial(search, prompts, len(prompts)))
        yield Row(
            f"suffix search, {len(prompts)} prompts",
            ours,
            "one prompt at a time",
            peer.seconds,
            bare,
        )
