"""How fast a job's loops go: for the person waiting, and for planning larger jobs."""

import math
import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from statistics import fmean

REPORT_EVERY = 5
"""Seconds."""
LONG_ENOUGH = 20
"""Steps, from which the first half of a loop counts as its warm-up."""


@dataclass(eq=False)
class _Loop:
    what: str
    total: int | None
    seconds: list[float] = field(default_factory=list)
    """Of each finished step."""

    def __str__(self) -> str:
        return f"{self.what} {len(self.seconds)}" + (f"/{self.total}" if self.total else "")

    @property
    def seconds_left(self) -> float | None:
        if not self.total or not self.seconds:
            return None
        return (self.total - len(self.seconds)) * _steady(self.seconds)


@dataclass
class Pace:
    """Reports name every loop that the job is in. Times are the outermost's."""

    report: Callable[[str, float | None], None] | None = None
    """Takes what the job is doing, and the seconds that this will take yet."""
    looped_seconds: float = 0
    steady_seconds: float = 0
    """What the loops would have taken without their warm-up."""
    _loops: list[_Loop] = field(default_factory=list)
    _reported: float = -math.inf

    def follow[Item](self, items: Iterable[Item], what: str, total: int | None) -> Iterator[Item]:
        is_outermost, started = not self._loops, time.perf_counter()
        self._loops.append(loop := _Loop(what, total))
        try:
            for item in items:
                if self.report and started - self._reported > REPORT_EVERY:
                    self.report(", ".join(map(str, self._loops)), self._loops[0].seconds_left)
                    self._reported = started
                yield item
                loop.seconds.append(-started + (started := time.perf_counter()))
        finally:
            self._loops.remove(loop)
            if is_outermost and loop.seconds:
                self.looped_seconds += sum(loop.seconds)
                self.steady_seconds += len(loop.seconds) * _steady(loop.seconds)


def _steady(seconds: list[float]) -> float:
    return fmean(seconds[len(seconds) // 2 if len(seconds) >= LONG_ENOUGH else 0 :])


PACE = Pace()
