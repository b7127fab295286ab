"""What the launcher hands to a script."""

import shutil
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from layerwise.runtime.checkpoints import Checkpoints


@dataclass
class Job:
    out: Path
    """An empty folder, which becomes the result once the script returns."""
    checkpoints: Path
    """Outlives a killed job, and is shown only to a job with the same settings, code and inputs."""
    checkpoint_seconds: float = 120
    notes: dict[str, Any] = field(default_factory=dict)
    """Facts for the run's record."""

    @cached_property
    def progress(self) -> Checkpoints:
        """What the methods save to. Asking for it checks all that earlier tries saved."""
        return Checkpoints(self.checkpoints, self.checkpoint_seconds, self.notes)

    def keep(self, file: Path) -> None:
        """Puts a file of the checkpoints into the result. It stays, in case of a kill."""
        kept = self.out / file.relative_to(self.checkpoints)
        kept.parent.mkdir(exist_ok=True)
        try:
            kept.hardlink_to(file)
        except OSError:
            # Some cluster file systems refuse links between folders.
            shutil.copyfile(file, kept)
