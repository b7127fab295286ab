"""Work that is done in independent parts, each saved as it finishes."""

import shutil
from collections.abc import Callable, Sequence
from pathlib import Path

import pandas as pd

from layerwise.jobs.job import Job
from layerwise.runtime.console import progress
from layerwise.runtime.files import atomically


def keep(job: Job, file: Path) -> None:
    """Puts a file of the checkpoints into the result. It stays, in case the job is killed yet."""
    kept = job.out / file.relative_to(job.checkpoints)
    kept.parent.mkdir(exist_ok=True)
    try:
        kept.hardlink_to(file)
    except OSError:
        # Some cluster file systems refuse links between folders.
        shutil.copyfile(file, kept)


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
