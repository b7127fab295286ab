"""How fast a job's loops go: for the person waiting, and for planning larger jobs."""

import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from statistics import fmean

REPORT_EVERY = 5
"""Seconds."""
LONG_ENOUGH = 20
"""Steps, from which the first half of a loop counts as its warm-up."""


@dataclass
class Pace:
    """Only outermost loops count."""

    report: Callable[[str, float | None], None] | None = None
    """Takes what the job is doing, and the seconds that this will take yet."""
    looped_seconds: float = 0
    steady_seconds: float = 0
    """What the loops would have taken without their warm-up."""
    _in_loop: bool = False

    def follow[Item](self, items: Iterable[Item], what: str, total: int | None) -> Iterator[Item]:
        if self._in_loop:
            yield from items
            return
        self._in_loop, seconds = True, list[float]()
        reported, started = -float("inf"), time.perf_counter()
        try:
            for item in items:
                if self.report and started - reported > REPORT_EVERY:
                    left = (total - len(seconds)) * _steady(seconds) if total and seconds else None
                    self.report(f"{what} {len(seconds)}" + (f"/{total}" if total else ""), left)
                    reported = started
                yield item
                seconds.append(-started + (started := time.perf_counter()))
        finally:
            self._in_loop = False
            self.looped_seconds += sum(seconds)
            self.steady_seconds += len(seconds) * _steady(seconds or [0])


def _steady(seconds: list[float]) -> float:
    return fmean(seconds[len(seconds) // 2 if len(seconds) >= LONG_ENOUGH else 0 :])


PACE = Pace()
