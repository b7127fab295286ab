"""Preparing texts, caching their representations, and SMAAT with and without its cache."""

import runpy
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
import torch

from benchmarks.ceiling import timed_with_ceiling
from benchmarks.defences import training
from benchmarks.studies import Bench, scratch_job
from benchmarks.timing import DEVICE, ON_GPU, Row, timed
from layerwise.experiments.geometry.texts import represent_texts
from layerwise.experiments.text.steps import PrepareTexts, RepresentTexts, TimeDefences
from layerwise.locations import workflow_root
from layerwise.models.text import Classifier
from layerwise.runtime.precision import compute_dtype
from layerwise.settings.data import TextLayout


def prepared(texts: pd.DataFrame, count: int) -> Row:
    rows = texts.sample(count, replace=True, random_state=0, ignore_index=True)
    layout = TextLayout(
        labels=[str(each) for each in range(rows["label"].nunique())], test_split=None
    )
    with TemporaryDirectory() as source, scratch_job() as job:
        rows.assign(text=rows["text"] + rows.index.astype(str)).to_parquet(
            Path(source, "train.parquet")
        )
        spec = PrepareTexts(dataset=Path(source), layout=layout)
        main = runpy.run_path(str(workflow_root() / "scripts/prepare_texts.py"))["main"]
        return Row(f"prepare {count} texts", timed(partial(main, spec, job)))


@torch.no_grad()
def with_transformers(model: Classifier, texts: list[str]) -> None:
    for start in range(0, len(texts), 64):
        batch = model.tokens.tokenizer(
            texts[start:][:64], padding=True, truncation=True, return_tensors="pt"
        )
        states = model.source(**batch.to(DEVICE), output_hidden_states=True).hidden_states
        torch.stack([each[:, 0] for each in states]).cpu()


def represented(model: Classifier, texts: pd.DataFrame) -> Row:
    frozen = model.frozen(compute_dtype("auto", DEVICE))
    frozen.logits(frozen.encode(texts[:100]))
    with TemporaryDirectory() as source, scratch_job() as job:
        texts[1:].to_parquet(Path(source, "train.parquet"))
        texts[:1].to_parquet(Path(source, "validation.parquet"))
        ours, ceiling = timed_with_ceiling(partial(represent_texts, frozen, Path(source), job))
    peer = timed(partial(with_transformers, model, list(texts["text"]))).seconds
    return Row(f"cache {len(texts)} texts", ours, "transformers", peer, ceiling)


def rows(bench: Bench) -> Iterator[Row]:
    bench = bench if ON_GPU else bench.on("words.yaml")
    runs = bench.classifier()
    spec = bench.ready(runs.representations(), RepresentTexts)
    texts = pd.read_parquet(spec.texts / "train.parquet")
    yield from (prepared(texts, count) for count in (20_000, 200_000))
    model, size = Classifier.load(spec.classifier).to(DEVICE), 2000 if ON_GPU else 100
    yield from (represented(model, texts[:count]) for count in (size, 10 * size))
    cached = bench.ready(runs.timed(["SMAAT"], size, 1), TimeDefences).runs["SMAAT"]
    printed = cached.model_copy(
        update={"defence": cached.defence.model_copy(update={"cache_gib": 0})}
    )
    for count in (size // 2, 5 * size):
        (ours, ceiling), (peer, _) = training(cached, count), training(printed, count)
        name = f"SMAAT, 10 epochs on {count} texts"
        yield Row(name, ours, "Algorithm 1 as printed", peer.seconds, ceiling)
