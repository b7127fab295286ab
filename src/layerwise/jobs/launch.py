"""Runs one script as a job: `python -m layerwise.jobs.launch SCRIPTS ORDER --out ...`."""

import argparse
import gc
import hashlib
import json
import os
import platform
import resource
import runpy
import shutil
import signal
import sys
import time
import traceback
from contextlib import ExitStack
from datetime import UTC, datetime
from importlib import metadata
from pathlib import Path
from typing import Any, get_type_hints

from layerwise.errors import UserError
from layerwise.jobs.gpus import claim_gpu
from layerwise.jobs.job import Job, work_folder
from layerwise.jobs.locks import lock_on, take
from layerwise.jobs.records import RECORD, first_damaged_file, read_record, write_record
from layerwise.jobs.tries import Try, begin_try, ending_of
from layerwise.runtime.console import send_output_to, tell
from layerwise.runtime.files import atomically, flush_to_disk
from layerwise.runtime.pace import PACE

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


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scripts", type=Path, help="the name of --out's parent picks the script")
    parser.add_argument("order", type=Path, help="the job's settings, inputs and code digest")
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--log", type=Path, required=True)
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--gpus", type=int, default=0, help="0 keeps the job on the CPU")
    parser.add_argument("--minutes", type=int, default=0, help="the run time that it asked for")
    parser.add_argument("--publish", type=Path, nargs="*", default=[], help="copies for the user")
    return parser.parse_args()


def collect_garbage_rarely() -> None:
    """Importing torch, or planning a study, makes millions of objects that all stay alive."""
    gc.set_threshold(200_000, 50, 50)


def set_up_process(arguments: argparse.Namespace, order: dict[str, Any], held: ExitStack) -> None:
    """Must precede the script's imports, which read these variables once."""
    collect_garbage_rarely()
    for library in ("OMP", "MKL", "OPENBLAS", "RAYON"):
        os.environ[f"{library}_NUM_THREADS"] = str(arguments.threads)
    os.environ["HF_HUB_DISABLE_PROGRESS_BARS"] = "1"
    # torch would compile outer products with Triton, which needs a C compiler on the node.
    os.environ["TORCH_DISABLE_NATIVE_JIT"] = "1"
    if not order["online"]:
        os.environ["HF_HUB_OFFLINE"] = "1"
    if not arguments.gpus:
        os.environ["CUDA_VISIBLE_DEVICES"] = ""
        os.environ["LAYERWISE_NEEDS_GPU"] = "0"
    elif os.environ.get("LAYERWISE_CLAIMS_GPU") == "1":
        card, lock = claim_gpu(order["cost"]["card_gib"])
        held.callback(lock.release)
        os.environ["CUDA_VISIBLE_DEVICES"] = card.visible_as


def fingerprint(order: dict[str, Any]) -> str:
    """Covers the job's settings, its code, and the very inputs that it reads."""
    digest = hashlib.sha256(json.dumps(order | {"cost": None}, sort_keys=True).encode())
    for folder in map(Path, order["runs"]):
        if damaged := first_damaged_file(folder):
            remedy = "`layerwise fetch` where there is a network"
            remedy = remedy if folder.parts[0] == "resources" else "the workflow again"
            raise UserError(f"{damaged} is missing or cut short. Delete {folder} and run {remedy}.")
        digest.update((folder / RECORD).read_bytes())
    for file in map(Path, order["files"]):
        digest.update(f"{file.stat().st_size} {file.stat().st_mtime_ns}".encode())
    return digest.hexdigest()[:16]


def take_over(work: Path, identity: str) -> Job:
    """Clears all but this job's checkpoints."""
    work.mkdir(parents=True, exist_ok=True)
    for folder in work.iterdir():
        if folder.name != identity:
            shutil.rmtree(folder)
    job = Job(out=work / "out", checkpoints=work / identity)
    job.checkpoint_seconds = float(os.environ.get("LAYERWISE_CHECKPOINT_SECONDS", "120"))
    job.out.mkdir()
    job.checkpoints.mkdir(exist_ok=True)
    return job


def run(arguments: argparse.Namespace, order: dict[str, Any]) -> None:
    work = work_folder(arguments.out)
    with ExitStack() as held:
        # Any other live copy of the job goes first.
        take(lock := lock_on(work.with_name(f".{work.name}.lock")), wait=True)
        held.callback(lock.release)
        set_up_process(arguments, order, held)
        _make(arguments, order, work)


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


def _make(arguments: argparse.Namespace, order: dict[str, Any], work: Path) -> None:
    rule, identity = arguments.out.parent.name, fingerprint(order)
    job = take_over(work, identity)
    if not first_damaged_file(arguments.out) and (
        read_record(arguments.out).get("fingerprint") == identity
    ):
        # The copy that this one waited for has finished.
        shutil.rmtree(work, ignore_errors=True)
        return
    started, resumes = time.perf_counter(), any(job.checkpoints.iterdir())
    PACE.looped_seconds = PACE.steady_seconds = 0
    script = runpy.run_path(str(arguments.scripts / f"{rule}.py"))["main"]
    script(get_type_hints(script)["spec"].model_validate(order["settings"]), job)
    loaded = (package for module, package in RECORDED_PACKAGES.items() if module in sys.modules)
    facts = {
        "rule": rule,
        "settings": order["settings"],
        "code": order["code"],
        "order": arguments.order.name,
        "fingerprint": identity,
        "versions": {"python": platform.python_version()}
        | {package: metadata.version(package) for package in loaded},
        "threads": arguments.threads,
        "gpu": os.environ.get("CUDA_VISIBLE_DEVICES") or None,
        "seconds": round(time.perf_counter() - started, 2),
        "finished": datetime.now(UTC).isoformat(),
        "cost": order["cost"],
        "usage": None if resumes else _usage(),
        "notes": job.notes,
    }
    write_record(job.out, facts)
    for path in job.out.rglob("*"):
        flush_to_disk(path)
    shutil.rmtree(arguments.out, ignore_errors=True)
    arguments.out.parent.mkdir(parents=True, exist_ok=True)
    job.out.rename(arguments.out)
    for copy in arguments.publish:
        with atomically(copy) as partial:
            shutil.copyfile(arguments.out / copy.name, partial)
    # On a network file system, a file that is still mapped outlives its unlinking.
    shutil.rmtree(work, ignore_errors=True)


def _follow(attempt: Try) -> None:
    """Keeps the try's state on disk, for `layerwise status` and for the choice to retry."""

    def report(doing: str, seconds_left: float | None) -> None:
        attempt.message, attempt.seconds_left = doing, seconds_left
        attempt.save()

    def stop(number: int, _frame: object) -> None:
        attempt.ending = "stopped"
        attempt.save()
        os._exit(128 + number)

    PACE.report = report
    for ending in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        if signal.getsignal(ending) != signal.SIG_IGN:
            signal.signal(ending, stop)
    attempt.save()


def main() -> None:
    arguments = parse_arguments()
    attempt = begin_try(arguments.log, arguments.minutes)
    send_output_to(attempt.log)
    alive = lock_on(attempt.lock_file)
    try:
        take(alive, wait=True)
        _follow(attempt)
        run(arguments, json.loads(arguments.order.read_bytes()))
        attempt.ending, attempt.message = "finished", ""
    except Exception as error:
        attempt.ending, attempt.message, more = ending_of(error), str(error), ""
        if not isinstance(error, UserError):
            traceback.print_exc()
            attempt.message = f"{type(error).__name__}: {error}"
            if type(error).__name__ == "OutOfMemoryError":
                attempt.message += "\nThe card is too small or shared. `layerwise plan` names one."
            more = f"The traceback is in {attempt.log}\n"
        tell(f"\nlayerwise: {attempt.message}\n{more}")
    attempt.save()
    sys.stdout.flush()
    sys.stderr.flush()
    # Everything is on disk, and tearing down torch would cost another second.
    os._exit(attempt.ending != "finished")


if __name__ == "__main__":
    main()
