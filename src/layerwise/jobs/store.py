"""Where runs lie. All studies of a working directory share them, and see them through links.

    results/_runs/<rule>/<identity>/           a finished run; downloads in resources/_runs/
    results/_runs/checkpoints/<rule>/<identity>/   an unfinished one's work
    results/<study>/runs/<rule>/<name>         a link to it

Snakemake is never told of these paths as outputs, so it never deletes them.
"""

import os
import stat
import time
from contextlib import suppress
from pathlib import Path

from layerwise.jobs.content import checksum
from layerwise.jobs.records import RECORD, read_record
from layerwise.locations import RESOURCES, RESULTS
from layerwise.runtime.files import atomically, flush_to_disk

STORE = "_runs"
SHARED_FROM_BYTES = 10**7


def folder_for(rule: str, identity: str, is_download: bool) -> Path:
    return (RESOURCES if is_download else RESULTS) / STORE / rule / identity


def work_folder(run: Path) -> Path:
    return run.parents[1] / "checkpoints" / run.parent.name / run.name


def lock_file(run: Path) -> Path:
    """Held by the job that makes the run."""
    return work_folder(run).with_name(f".{run.name}.lock")


def revision_file(run: Path) -> Path:
    """With the results, which stay true to this revision even if the download is deleted."""
    return RESULTS / STORE / "revisions" / run.name


def make_shareable(made: Path) -> None:
    """Some libraries write files for their owner alone, whatever the umask."""
    os.umask(umask := os.umask(0))
    for path in made.rglob("*"):
        path.chmod(
            (0o777 if path.is_dir() else 0o666) & ~umask | path.stat().st_mode & stat.S_ISGID
        )


def share_files(made: Path, siblings: Path) -> None:
    """Keeps one copy of a large file that runs have in common, such as a frozen trunk."""
    record = read_record(made)
    wanted = {
        record["checksums"][name]: made / name
        for name, size in record["files"].items()
        if size >= SHARED_FROM_BYTES and name.endswith(".safetensors")
    }
    for other in siblings.glob(f"*/{RECORD}") if wanted else []:
        # Some file systems refuse hard links, and another run may be damaged.
        with suppress(OSError, ValueError):
            for name, digest in read_record(other.parent).get("checksums", {}).items():
                if digest in wanted and checksum(other.parent / name) == digest:
                    with atomically(wanted.pop(digest)) as partial:
                        partial.hardlink_to(other.parent / name)


def put_in_place(made: Path, run: Path) -> None:
    """By one rename, once all is on disk. What lay there was damaged, or was forced anew."""
    for path in made.rglob("*"):
        flush_to_disk(path)
    run.parent.mkdir(parents=True, exist_ok=True)
    if run.exists():
        set_aside(run)
    made.rename(run)


def set_aside(folder: Path) -> None:
    """It stays until `layerwise clean` is told to delete it."""
    folder.rename(folder.with_name(f"{folder.name}.replaced-{time.time_ns()}"))


def link(name: Path, run: Path) -> None:
    """Relative, so that the working directory can move. A real folder at `name` stays."""
    name.parent.mkdir(parents=True, exist_ok=True)
    target = Path(os.path.relpath(run.resolve(), name.parent.resolve()))
    if name.readlink() != target if name.is_symlink() else not name.exists():
        with atomically(name, durable=False) as partial:
            partial.symlink_to(target)
