"""Where unfinished downloads wait."""

import hashlib
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from layerwise.settings.base import Settings


@contextmanager
def staging_for(source: Settings, parent: Path) -> Iterator[Path]:
    """A folder that is deleted on success, and that the next try finds again after a failure."""
    digest = hashlib.sha256(source.model_dump_json().encode()).hexdigest()[:16]
    folder = parent.resolve() / f".unfinished-{digest}"
    folder.mkdir(parents=True, exist_ok=True)
    yield folder
    # On a network file system, a file that is still mapped outlives its unlinking.
    shutil.rmtree(folder, ignore_errors=True)
