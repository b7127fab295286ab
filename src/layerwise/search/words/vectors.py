"""From word vectors to a table of each word's nearest neighbours."""

import csv
from pathlib import Path

import pandas as pd
import torch
from torch.nn import functional

from layerwise.runtime.console import progress
from layerwise.runtime.kernels import dense


@torch.no_grad()
def nearest_words(file: Path, count: int) -> pd.DataFrame:
    """`word, neighbors, cosines`, nearest first."""
    rows = pd.read_csv(
        file, sep=r"\s+", header=None, quoting=csv.QUOTE_NONE, keep_default_na=False, dtype={0: str}
    )
    words = rows.pop(0).to_numpy()
    vectors = functional.normalize(torch.tensor(rows.to_numpy("float32")))
    cosines, neighbours = [], []
    for chunk in progress(torch.arange(len(words)).split(1024), "neighbours"):
        similarity = dense(vectors[chunk], vectors, None).scatter_(1, chunk[:, None], -torch.inf)
        values, indices = similarity.topk(min(count, len(words) - 1))
        cosines += values.tolist()
        neighbours += words[indices.numpy()].tolist()
    return pd.DataFrame({"word": words, "neighbors": neighbours, "cosines": cosines})
