"""In which order runs go, and how long they take together."""

import heapq
from collections import defaultdict
from collections.abc import Collection
from functools import cache
from pathlib import Path

from layerwise.jobs.runs import Run


def pilots(runs: Collection[Run]) -> set[Path]:
    """The GPU run of each kind that can finish soonest, and all that it needs.

    They go first, so that a fault in any kind of job shows early.
    """
    pending = {run.folder: run for run in runs}

    @cache
    def soonest(folder: Path) -> float:
        if not (run := pending.get(folder)):
            return 0
        return run.cost.minutes + max((soonest(each.folder) for each in run.upstream), default=0)

    # Names break ties alike for each kind, so that an attack's pilot reads the training's.
    on_gpu = (run for run in runs if run.cost.gpu)
    latest_first = sorted(on_gpu, key=lambda run: (-soonest(run.folder), run.name))
    firsts = {(run.rule, run.cost.kind): run for run in latest_first}
    return {each.folder for run in firsts.values() for each in run.plan.closure([run.folder])}


def wall_minutes(runs: Collection[Run], gpus: int) -> float:
    """If each run starts once its inputs and a GPU are free. A queue's waiting comes on top."""
    pending = {run.folder: run for run in runs}
    followers, unmet = defaultdict[Path, list[Path]](list), dict.fromkeys(pending, 0)
    for run in runs:
        for earlier in (each for each in run.upstream if each.folder in pending):
            followers[earlier.folder].append(run.folder)
            unmet[run.folder] += 1
    ready = sorted((0.0, folder) for folder, count in unmet.items() if not count)
    free_at, inputs_at, last = [0.0] * gpus, defaultdict[Path, float](float), 0.0
    while ready:
        start, folder = heapq.heappop(ready)
        cost = pending[folder].cost
        end = (max(start, free_at[0]) if cost.gpu else start) + cost.minutes
        if cost.gpu:
            heapq.heapreplace(free_at, end)
        last = max(last, end)
        for follower in followers[folder]:
            inputs_at[follower] = max(inputs_at[follower], end)
            unmet[follower] -= 1
            if not unmet[follower]:
                heapq.heappush(ready, (inputs_at[follower], follower))
    return last
