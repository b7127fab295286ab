"""Making one run: its script, its record, and its way into the store."""

import os
import platform
import resource
import runpy
import shutil
import sys
import time
from datetime import UTC, datetime
from importlib import metadata
from pathlib import Path
from typing import Any, get_type_hints

from layerwise.jobs import store
from layerwise.jobs.guards import every_option_read, require_intact, unchanged
from layerwise.jobs.job import Job
from layerwise.jobs.records import is_intact, read_record, result_digest, write_record
from layerwise.jobs.steps import Step
from layerwise.runtime.files import atomically
from layerwise.runtime.pace import PACE
from layerwise.settings.base import Plugin, values_within

RECORDED_PACKAGES = {
    "numpy": "numpy",
    "pandas": "pandas",
    "scipy": "scipy",
    "torch": "torch",
    "transformers": "transformers",
    "datasets": "datasets",
    "skdim": "scikit-dimension",
    "nltk": "nltk",
    "pyautoattack": "pyautoattack",
    "peft": "peft",
    "textattack": "textattack",
}


def is_made(order: dict[str, Any], out: Path) -> bool:
    """As when another copy of the job went first, or this one outlived its Snakemake."""
    return is_intact(out) and read_record(out)["finished"] != order["replaces"]


def make(script: Path, order: dict[str, Any], out: Path, threads: int) -> None:
    require_intact(runs := [Path(folder) for folder in order["runs"]])
    inputs = {folder.name: result_digest(read_record(folder)) for folder in runs}
    work = store.work_folder(out)
    shutil.rmtree(work / "out", ignore_errors=True)
    job = Job(
        work / "out",
        work / "saved",
        checkpoint_seconds=float(os.environ.get("LAYERWISE_CHECKPOINT_SECONDS", "120")),
    )
    job.out.mkdir(parents=True)
    job.checkpoints.mkdir(exist_ok=True)
    started, resumes = time.perf_counter(), any(job.checkpoints.iterdir())
    PACE.looped_seconds = PACE.steady_seconds = 0
    _run_script(script, order, job, store.revision_file(out))
    loaded = (package for module, package in RECORDED_PACKAGES.items() if module in sys.modules)
    facts = {
        **{name: order[name] for name in ("rule", "identity", "settings", "code", "cost")},
        "versions": {"python": platform.python_version()}
        | {package: metadata.version(package) for package in loaded},
        "inputs": inputs,
        "replaced": out.exists(),
        "threads": threads,
        "gpu": os.environ.get("CUDA_VISIBLE_DEVICES") or None,
        "seconds": round(time.perf_counter() - started, 2),
        "finished": datetime.now(UTC).isoformat(),
        "usage": None if resumes else _usage(),
        "notes": job.notes,
    }
    store.make_shareable(job.out)
    write_record(job.out, facts)
    store.share_files(job.out, out.parent)
    store.put_in_place(job.out, out)
    # On a network file system, a file that is still mapped outlives its unlinking.
    shutil.rmtree(work, ignore_errors=True)
    # Remembers the checksums here, so that planning need not read the run.
    is_intact(out)


def _run_script(script: Path, order: dict[str, Any], job: Job, pin: Path) -> None:
    main = runpy.run_path(str(script))["main"]
    spec = get_type_hints(main)["spec"].model_validate(order["settings"])
    if not isinstance(spec, Step):
        main(spec, job)
        return
    plugins = [each for each in values_within(spec) if isinstance(each, Plugin)]
    files = {name: Path(file) for name, file in order["files"].items()}
    with (
        unchanged(files, order["content"], plugins, job.checkpoints),
        every_option_read(plugins, job.checkpoints.with_name("options")),
    ):
        main(spec.at_revision(pin.read_text()) if pin.exists() else spec, job)
    if spec.is_download and "revision" in job.notes:
        with atomically(pin) as partial:
            partial.write_text(job.notes["revision"])


def _usage() -> dict[str, Any]:
    """What `layerwise plan` learns from the job."""
    usage: dict[str, Any] = {
        "looped_seconds": round(PACE.looped_seconds, 3),
        "steady_seconds": round(PACE.steady_seconds, 3),
        "memory_gib": round(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20, 2),
    }
    if (torch := sys.modules.get("torch")) and torch.cuda.is_initialized():
        fitting = sys.modules.get("layerwise.runtime.memory")
        usage["card_gib"] = round(torch.cuda.max_memory_reserved() / 2**30, 2)
        usage["fits_batches"] = bool(fitting and fitting.FIT.adapted)
    return usage
