"""What the launcher hands to a script."""

import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any


@dataclass
class Job:
    out: Path
    """An empty folder, which becomes the result once the script returns."""
    checkpoints: Path
    """Outlives a killed job, and is shown only to a job with the same settings, code and inputs."""
    checkpoint_seconds: float = 120
    notes: dict[str, Any] = field(default_factory=dict)
    """Facts for the run's record."""
    _unsaved_since: float | None = field(default_factory=time.monotonic)

    def checkpoint_is_due(self) -> bool:
        """The clock starts again at the call after a save, so a slow disk leaves time to work."""
        self._unsaved_since = self._unsaved_since or time.monotonic()
        if time.monotonic() - self._unsaved_since < self.checkpoint_seconds:
            return False
        self._unsaved_since = None
        return True
