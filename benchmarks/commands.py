"""The `layerwise` command, from an empty folder. Downloads of lexicons count."""

import subprocess
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from benchmarks.studies import Bench
from benchmarks.timing import ON_GPU, Row, timed


def layerwise(*arguments: object) -> None:
    command = [str(each) for each in (Path(sys.executable).with_name("layerwise"), *arguments)]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)


def rows(bench: Bench) -> Iterator[Row]:
    yield Row("layerwise --help", timed(partial(layerwise, "--help"), 5))
    bench = bench if ON_GPU else bench.on("words.yaml")
    runs = bench.classifier("smaat_table2")
    model = bench.build(runs.method("Standard"))
    texts = pd.read_parquet(runs.texts / "train.parquet", columns=["text", "label"])
    for count in (300, 3000):
        with TemporaryDirectory() as scratch:
            texts[:count].to_csv(data := Path(scratch, "texts.csv"), index=False)
            for command in ("audit", "harden"):
                out = Path(scratch, command)
                options = "--out", out, "--attacks", "pwws", "--examples", count // 10
                ours = timed(partial(layerwise, command, model, data, *options))
                yield Row(f"layerwise {command}, {count} texts, {count // 10} attacked", ours)
