"""A step is a rule's script, and its spec is all that one run of it is told."""

from pathlib import Path
from typing import ClassVar, Self

from layerwise.settings.base import Settings


class Step(Settings):
    """The spec of a step that is worth keeping across upgrades. A path in it is another run.

    Any other spec, such as a summary's, is named by its code and so follows every change of it.
    """

    version: ClassVar[int] = 1
    """Raise it when the step's numbers move. That reruns the step, and all that follows it."""
    is_download: ClassVar[bool] = False
    """It may use the network, and its runs lie in `resources/`."""
    grows_by: ClassVar[str | None] = None
    """A field that only appends rows, and so does not name the runs that follow."""

    def own_files(self) -> dict[str, Path]:
        """The user's files that the step reads, by names that do not depend on where they lie."""
        return {}

    def made(self, folder: Path) -> bool:
        """Whether `folder` is what the step makes of its `own_files` as they are now."""
        return True

    def at_revision(self, revision: str) -> Self:
        """For a download that names no revision."""
        return self
