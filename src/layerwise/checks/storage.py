"""Free space, and locks, where results and downloads go."""

import shutil
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from layerwise.checks.findings import Finding, Work
from layerwise.errors import UserError
from layerwise.jobs.locks import is_held, lock_on, take
from layerwise.jobs.needs import disk_gib
from layerwise.jobs.runs import Run
from layerwise.locations import RESOURCES, RESULTS


def _file_systems(work: Work) -> dict[Path, list[Run]]:
    """The runs by a folder on their file system. `results` and `resources` may be links."""
    folders: dict[int, Path] = {}
    runs: dict[Path, list[Run]] = defaultdict(list)
    for online, home in ((False, RESULTS), (True, RESOURCES)):
        existing = next(each for each in (home, *home.parents) if each.exists()).resolve()
        folder = folders.setdefault(existing.stat().st_dev, existing)
        runs[folder] += [run for run in work.runs if run.online == online]
    return runs


def check_disk(work: Work) -> Iterator[Finding]:
    for folder, runs in _file_systems(work).items():
        free, needed = shutil.disk_usage(folder).free / 2**30, disk_gib(runs)
        text = f"{folder} has {free:.1f} GiB free, and the jobs that are left write {needed:.1f}."
        remedy = "Free some, name fewer targets, or work on a larger disk with --directory."
        yield (
            Finding("disk", "ok", text)
            if needed <= free
            else Finding("disk", "FAIL", f"{text} {remedy}")
        )


def check_locks(work: Work) -> Iterator[Finding]:
    for folder in _file_systems(work):
        try:
            with TemporaryDirectory(dir=folder, prefix=".layerwise-") as scratch:
                take(lock := lock_on(Path(scratch, "lock")))
                excludes = is_held(Path(lock.lock_file))
                lock.release()
        except UserError as error:
            yield Finding("locks", "FAIL", str(error))
        except OSError as error:
            yield Finding(
                "locks", "FAIL", f"Cannot write to {folder} ({error}). Choose another --directory."
            )
        else:
            if excludes:
                yield Finding("locks", "ok", f"Locks work in {folder}.")
            else:
                yield Finding(
                    "locks",
                    "FAIL",
                    f"Locks exclude nobody in {folder}. Choose another --directory.",
                )
