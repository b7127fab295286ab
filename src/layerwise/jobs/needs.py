"""What a set of runs needs in all."""

import math
from collections.abc import Collection
from dataclasses import dataclass
from typing import Self

from layerwise.jobs.runs import Run
from layerwise.jobs.schedule import wall_minutes

CARDS_GB = (8, 16, 24, 32, 40, 48, 80)
USABLE_SHARE = 0.92
"""Of a card's nominal size: one of 16 GB offers as little as 14.7 GiB."""


@dataclass(frozen=True)
class Needs:
    jobs: int
    downloads: int
    download_gib: float
    disk_gib: float
    """Downloads included."""
    card_gb: int | None
    """The smallest common card that fits every job. None where no job uses a GPU."""
    gpu_hours: float
    wall_hours: float

    @classmethod
    def of(cls, runs: Collection[Run], gpus: int) -> Self:
        downloads = [run for run in runs if run.online]
        return cls(
            jobs=len(runs),
            downloads=len(downloads),
            download_gib=round(disk_gib(downloads), 2),
            disk_gib=round(disk_gib(runs), 2),
            card_gb=smallest_card(max((run.cost.card_gib for run in runs), default=0)),
            gpu_hours=round(sum(run.cost.minutes for run in runs if run.cost.gpu) / 60, 3),
            wall_hours=round(wall_minutes(runs, gpus) / 60, 3),
        )


def disk_gib(runs: Collection[Run]) -> float:
    return sum(run.cost.disk_mib for run in runs) / 1024


def smallest_card(gib: float) -> int | None:
    nominal = gib / USABLE_SHARE
    return next((size for size in CARDS_GB if size >= nominal), math.ceil(nominal)) if gib else None
