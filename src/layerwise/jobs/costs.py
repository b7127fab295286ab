"""What a run needs: our guess for an H100, or what a rehearsal measured on the user's hardware."""

from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import median
from typing import Any

from layerwise.jobs.records import RECORD, read_record

LONGEST_MINUTES = 24 * 60


@dataclass(frozen=True, kw_only=True)
class Cost:
    kind: str = ""
    """Runs of one rule and kind go at the same rate, such as those of one defence."""
    start_minutes: float = 0.2
    """For imports, loading and saving."""
    work_minutes: float = 0
    """In proportion to the run's examples, steps and model, so that a small run tells its rate."""
    memory_gib: float = 2
    bulk_gib: float = 0
    """The part of `memory_gib` that a rehearsal is too small to show."""
    disk_mib: float = 1
    card_gib: float = 0
    """The least GPU memory. 0 for a run that uses no GPU."""
    measured_on: str | None = None
    """The device, where these are no longer guesses."""

    @property
    def gpu(self) -> bool:
        return self.card_gib > 0

    @property
    def minutes(self) -> float:
        return self.start_minutes + self.work_minutes


class Measurements:
    """The records of a rehearsal's finished runs. A damaged one is passed over."""

    def __init__(self, runs: Path, cost_scale: float) -> None:
        self.cost_scale = cost_scale
        self.records: dict[tuple[str, str], list[dict[str, Any]]] = defaultdict(list)
        for file in runs.glob(f"*/*/{RECORD}"):
            with suppress(ValueError, KeyError):
                if (record := read_record(file.parent))["usage"] and record["cost"]["card_gib"]:
                    self.records[record["rule"], record["cost"]["kind"]].append(record)

    def expected(self, rule: str, guess: Cost) -> Cost:
        if not (records := self.records.get((rule, guess.kind))):
            return replace(
                guess,
                start_minutes=self.cost_scale * guess.start_minutes,
                work_minutes=self.cost_scale * guess.work_minutes,
            )
        usages = [record["usage"] for record in records]
        steady = sum(usage["steady_seconds"] for usage in usages)
        guessed = 60 * sum(record["cost"]["work_minutes"] for record in records)
        starts = (each["seconds"] - each["usage"]["steady_seconds"] for each in records)
        return replace(
            guess,
            start_minutes=max(median(starts), 0) / 60,
            work_minutes=guess.work_minutes
            * (steady / guessed if steady and guessed else self.cost_scale),
            memory_gib=1 + 1.5 * max(usage["memory_gib"] for usage in usages) + guess.bulk_gib,
            card_gib=guess.card_gib * max(map(_share_of_guessed_card, records)),
            measured_on=records[0]["notes"].get("device", "cpu"),
        )


def _share_of_guessed_card(record: dict[str, Any]) -> float:
    """A job that fits its batches to the card uses more of a large card than it needs."""
    usage = record["usage"]
    share: float = usage.get("card_gib", 0) / record["cost"]["card_gib"] or 1
    return min(share, 1) if usage.get("fits_batches") else share
