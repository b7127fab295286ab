"""Parquet files of any size, read in little memory."""

from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

BATCH_ROWS = 2048


def batches_of(file: Path, columns: list[str] | None = None) -> Iterator[pa.RecordBatch]:
    # By default Arrow reads ahead, and keeps all that it has read.
    with pq.ParquetFile(file, buffer_size=2**20, pre_buffer=False) as parquet:
        yield from parquet.iter_batches(BATCH_ROWS, columns=columns, use_threads=False)
