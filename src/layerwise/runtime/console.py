"""A job's output goes to its log; progress and mendable errors also reach the person waiting."""

import os
import sys
from collections.abc import Iterable, Iterator, Sized
from pathlib import Path
from typing import TextIO

from tqdm import tqdm

from layerwise.runtime.pace import PACE

_console: TextIO | None = None
_terminal: TextIO | None = None


def send_output_to(log: Path) -> None:
    global _console, _terminal
    _console = os.fdopen(os.dup(sys.stderr.fileno()), "w", buffering=1)
    # `audit` and `harden` send Snakemake's output to a file, and name the user's terminal.
    terminal = os.environ.get("LAYERWISE_TERMINAL")
    _terminal = Path(terminal).open("w") if terminal else _console if _console.isatty() else None  # noqa: SIM115
    with log.open("a") as stream:
        os.dup2(stream.fileno(), sys.stdout.fileno())
        os.dup2(stream.fileno(), sys.stderr.fileno())


def tell(message: str) -> None:
    print(message, file=sys.stderr, flush=True)
    if _console:
        print(message, file=_console)


def progress[Item](items: Iterable[Item], what: str, total: int | None = None) -> Iterator[Item]:
    """A bar on a terminal, or else a line in the log twice a minute. Short work shows nothing."""
    live = (_terminal or sys.stderr).isatty()
    total = len(items) if total is None and isinstance(items, Sized) else total
    yield from tqdm(
        PACE.follow(items, what, total),
        desc=what,
        total=total,
        file=_terminal or sys.stderr,
        delay=3,
        leave=not live,
        mininterval=0.5 if live else 30,
        maxinterval=60,
    )
