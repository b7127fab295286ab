"""What lies on disk that no study uses."""

import shutil
from collections.abc import Iterator
from pathlib import Path

from layerwise.jobs.locks import lock_on, take
from layerwise.jobs.records import RECORD
from layerwise.jobs.runs import Plan
from layerwise.jobs.store import STORE, lock_file
from layerwise.jobs.uses import USES, read_uses
from layerwise.locations import RESOURCES, RESULTS


def _links(home: Path) -> Iterator[Path]:
    return (each for each in home.glob("[!_]*/*") if each.is_symlink())


def unused(plan: Plan) -> list[Path]:
    """A study uses what it did when it last ran. `plan`'s also uses what it would now."""
    used = {
        each.resolve() for run in plan.runs.values() for each in (run.folder, run.location) if each
    }
    studies = {each.parent for pattern in ("*/runs", f"*/{USES}") for each in RESULTS.glob(pattern)}
    # The homes whose folders outside the store, as of format 1, can be judged.
    homes = []
    for study in studies:
        if uses := read_uses(study):
            used.update(Path(each).resolve() for runs in uses.by_target.values() for each in runs)
        else:
            # Nothing tells what this study needs, until it has run once more.
            links = (*_links(study / "runs"), *_links(RESOURCES))
            used.update(link.resolve() for link in links)
        homes += [study / "runs"] if uses and not uses.unknown else []
    homes += [RESOURCES] if len(homes) == len(studies) else []
    found = [
        each
        for home in homes
        for each in [*home.glob("[!_]*/*"), *home.glob("checkpoints/*/[!.]*")]
        if not each.is_symlink()
        and ((each / RECORD).exists() or each.parents[1].name == "checkpoints")
    ]
    for store in (RESULTS / STORE, RESOURCES / STORE):
        found += [
            each
            for each in store.glob("*/[!.]*")
            if each.is_dir() and each.parent.name != "checkpoints"
        ]
        found += [
            work
            for work in store.glob("checkpoints/*/[!.]*")
            if _run_of(work).resolve() not in used
        ]
    return sorted(each for each in found if each.resolve() not in used)


def _run_of(folder: Path) -> Path:
    is_work = folder.parents[1].name == "checkpoints"
    return folder.parents[2] / folder.parent.name / folder.name if is_work else folder


def names_of(folders: list[Path]) -> dict[Path, list[Path]]:
    """The links that lead to each."""
    links: dict[Path, list[Path]] = {folder.resolve(): [] for folder in folders}
    for home in (*RESULTS.glob("*/runs"), RESOURCES):
        for link in _links(home):
            links.get(link.resolve(), []).append(link)
    return {folder: links[folder.resolve()] for folder in folders}


def delete(folder: Path, links: list[Path]) -> bool:
    """False if a job is at work on it."""
    if not take(lock := lock_on(lock_file(_run_of(folder)))):
        return False
    # Renamed first, so that a kill leaves no half of a run under its name.
    shutil.rmtree(folder.rename(folder.with_name(f"{folder.name}.deleted")))
    for link in links:
        link.unlink()
    lock.release()
    return True
