"""Work that is done in independent parts, each saved as it finishes."""

from collections.abc import Callable, Sequence

import pandas as pd

from layerwise.runtime.checkpoints import Checkpoints
from layerwise.runtime.console import progress


def in_parts[Part](
    checkpoints: Checkpoints, what: str, parts: Sequence[Part], work: Callable[[Part], pd.DataFrame]
) -> pd.DataFrame:
    """The rows of every part, once each. A part must not depend on the parts before it."""
    files = [checkpoints.folder / f"{what}-{number}.parquet" for number in range(len(parts))]
    left = [
        (file, part) for file, part in zip(files, parts, strict=True) if not checkpoints.has(file)
    ]
    if len(left) < len(parts):
        notes = checkpoints.notes
        notes["resumed_parts"] = notes.get("resumed_parts", 0) + len(parts) - len(left)
    for file, part in progress(left, what):
        rows = work(part)
        with checkpoints.saving(file) as partial:
            rows.to_parquet(partial, index=False)
    return pd.concat([pd.read_parquet(file) for file in files], ignore_index=True)
