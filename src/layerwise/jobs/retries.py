"""What each try of a job asks of a cluster, and whether a failed one is followed by another."""

import math
from collections import Counter
from pathlib import Path

from layerwise.jobs.costs import LONGEST_MINUTES
from layerwise.jobs.runs import Run
from layerwise.jobs.slurm.limits import Limits
from layerwise.jobs.store import work_folder
from layerwise.jobs.tries import Try, tries_of

MOST_MEMORY_DOUBLINGS = 2


def minutes_for(run: Run, limits: Limits) -> int:
    """Three times the estimate, doubled after each time-out."""
    time_outs = sum(each.timed_out for each in _unfinished_tries(run))
    wanted = math.ceil(10 + 3 * run.cost.minutes) * 2**time_outs
    return int(min(wanted, LONGEST_MINUTES, limits.minutes))


def memory_mb_for(run: Run, limits: Limits) -> int:
    """Doubled after a try that ran out of memory, and after no other."""
    shortages = sum(each.lacked_memory for each in _unfinished_tries(run))
    wanted = math.ceil(1024 * run.cost.memory_gib) * 2 ** min(shortages, MOST_MEMORY_DOUBLINGS)
    return int(min(wanted, limits.memory_mb))


def _unfinished_tries(run: Run) -> list[Try]:
    tries = tries_of(run.log)
    finished = [at + 1 for at, each in enumerate(tries) if each.ending == "finished"]
    return tries[max(finished, default=0) :]


class Retries:
    """Judges the failures of one call of Snakemake."""

    def __init__(self) -> None:
        self.judged: set[Path] = set()
        self.failures = Counter[Path]()

    def begin(self, run: Run) -> None:
        """The tries of earlier calls are not this one's failures."""
        self.judged.update(each.log for each in tries_of(run.log))

    def latest_try(self, run: Run) -> Try | None:
        """None if the job failed before it started."""
        new = [each for each in tries_of(run.log) if each.log not in self.judged]
        self.begin(run)
        return new[-1] if new else None

    def allow_another(self, run: Run, latest: Try | None, retries: int) -> bool:
        if latest and latest.ending in ("repeats", "no_gpu"):
            return False
        # However often Slurm stops a job, it is getting there as long as each try saves something.
        if (
            latest
            and latest.slurm_job
            and latest.ending == "stopped"
            and _saved_during(latest, run)
        ):
            return True
        self.failures[run.folder] += 1
        return self.failures[run.folder] <= retries


def _saved_during(attempt: Try, run: Run) -> bool:
    saved = work_folder(run.folder).glob("saved/**/[!.]*.*")
    return any(file.stat().st_mtime > attempt.started for file in saved)
