"""Work that is done in independent parts, each saved as it finishes."""

from collections.abc import Callable, Sequence

import pandas as pd

from layerwise.runtime.console import progress
from layerwise.runtime.files import atomically
from layerwise.runtime.job import Job


def in_parts[Part](
    job: Job, what: str, parts: Sequence[Part], work: Callable[[Part], pd.DataFrame]
) -> pd.DataFrame:
    """The rows of every part, once each. A part must not depend on the parts before it."""
    files = [job.checkpoints / f"{what}-{number}.parquet" for number in range(len(parts))]
    left = [(file, part) for file, part in zip(files, parts, strict=True) if not file.exists()]
    if len(left) < len(parts):
        job.notes["resumed_parts"] = job.notes.get("resumed_parts", 0) + len(parts) - len(left)
    for file, part in progress(left, what):
        rows = work(part)
        with atomically(file) as partial:
            rows.to_parquet(partial, index=False)
    return pd.concat([pd.read_parquet(file) for file in files], ignore_index=True)
