"""Runs one script as a job: `python -m layerwise.runtime.launch SCRIPTS ORDER --out ...`."""

import argparse
import fcntl
import gc
import hashlib
import json
import os
import platform
import runpy
import shutil
import sys
import time
import traceback
from datetime import UTC, datetime
from importlib import metadata
from pathlib import Path
from typing import Any, get_type_hints

from layerwise.errors import UserError
from layerwise.runtime.console import send_output_to, tell
from layerwise.runtime.files import atomically, flush_to_disk
from layerwise.runtime.gpus import claim_gpu
from layerwise.runtime.job import Job
from layerwise.runtime.records import RECORD, first_damaged_file, read_record, write_record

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
    parser.add_argument("--publish", type=Path, nargs="*", default=[], help="copies for the user")
    return parser.parse_args()


def collect_garbage_rarely() -> None:
    """Importing torch, or planning a study, makes millions of objects that all stay alive."""
    gc.set_threshold(200_000, 50, 50)


def set_up_process(arguments: argparse.Namespace, online: bool) -> None:
    """Must precede the script's imports, which read these variables once."""
    collect_garbage_rarely()
    for library in ("OMP", "MKL", "OPENBLAS", "RAYON"):
        os.environ[f"{library}_NUM_THREADS"] = str(arguments.threads)
    os.environ["HF_HUB_DISABLE_PROGRESS_BARS"] = "1"
    if not online:
        os.environ["HF_HUB_OFFLINE"] = "1"
    if not arguments.gpus:
        os.environ["CUDA_VISIBLE_DEVICES"] = ""
    elif pool := os.environ.get("LAYERWISE_GPU_POOL"):
        locks = Path(".snakemake/gpu-locks")
        os.environ["CUDA_VISIBLE_DEVICES"] = claim_gpu(pool.split(","), locks)


def fingerprint(order: dict[str, Any]) -> str:
    """Covers the job's settings, its code, and the very inputs that it reads."""
    digest = hashlib.sha256(json.dumps(order, sort_keys=True).encode())
    for folder in map(Path, order["runs"]):
        if damaged := first_damaged_file(folder):
            remedy = "`snakemake fetch` where there is a network"
            remedy = remedy if folder.parts[0] == "resources" else "the workflow again"
            raise UserError(f"{damaged} is missing or cut short. Delete {folder} and run {remedy}.")
        digest.update((folder / RECORD).read_bytes())
    for file in map(Path, order["files"]):
        digest.update(f"{file.stat().st_size} {file.stat().st_mtime_ns}".encode())
    return digest.hexdigest()[:16]


def take_over(work: Path, identity: str) -> Job:
    """Waits for any other live copy of the job, then clears all but this job's checkpoints."""
    work.parent.mkdir(parents=True, exist_ok=True)
    lock = os.open(work.with_name(f".{work.name}.lock"), os.O_CREAT | os.O_RDWR, 0o666)
    fcntl.lockf(lock, fcntl.LOCK_EX)
    work.mkdir(exist_ok=True)
    for folder in work.iterdir():
        if folder.name != identity:
            shutil.rmtree(folder)
    job = Job(out=work / "out", checkpoints=work / identity)
    job.checkpoint_seconds = float(os.environ.get("LAYERWISE_CHECKPOINT_SECONDS", "120"))
    job.out.mkdir()
    job.checkpoints.mkdir(exist_ok=True)
    return job


def run(arguments: argparse.Namespace, order: dict[str, Any]) -> None:
    set_up_process(arguments, order["online"])
    rule = arguments.out.parent.name
    # Outside the declared output, which Snakemake deletes before each attempt.
    work = arguments.out.parents[1] / "checkpoints" / rule / arguments.out.name
    identity = fingerprint(order)
    job = take_over(work, identity)
    if not first_damaged_file(arguments.out) and (
        read_record(arguments.out).get("fingerprint") == identity
    ):
        # The copy that this one waited for has finished.
        shutil.rmtree(work, ignore_errors=True)
        return
    started = time.perf_counter()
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


def main() -> None:
    arguments = parse_arguments()
    send_output_to(arguments.log)
    try:
        run(arguments, json.loads(arguments.order.read_bytes()))
    except UserError as error:
        tell(f"\nlayerwise: {error}\n")
        sys.exit(1)
    except Exception as error:
        traceback.print_exc()
        tell(f"\nlayerwise: {type(error).__name__}: {error}\nThe traceback is in {arguments.log}\n")
        sys.exit(1)
    sys.stdout.flush()
    sys.stderr.flush()
    # The result is on disk, and tearing down torch would cost another second.
    os._exit(0)


if __name__ == "__main__":
    main()
