"""A corpus in BEIR's layout."""

from collections.abc import Iterator
from pathlib import Path

import pandas as pd
import pyarrow.parquet as pq

PART = 8192


def passages(corpus: Path, first: int = 0, stop: int | None = None) -> Iterator[pd.DataFrame]:
    """`id` and `passage`, a part at a time. The index is the passage's place in the corpus."""
    done = 0
    for batch in pq.ParquetFile(corpus / "corpus.parquet").iter_batches(
        PART, columns=["_id", "title", "text"]
    ):
        start, done = done, done + len(batch)
        if done > first and (stop is None or start < stop):
            rows = batch.to_pandas().set_axis(range(start, done)).loc[first : (stop or done) - 1]
            texts = (rows["title"].fillna("") + " " + rows["text"].fillna("")).str.strip()
            yield pd.DataFrame({"id": rows["_id"].astype(str), "passage": texts})
