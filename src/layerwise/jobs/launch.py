"""Runs one script as a job: `python -m layerwise.jobs.launch SCRIPT ORDER --out ...`."""

import argparse
import atexit
import gc
import json
import os
import signal
import sys
import traceback
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from layerwise.errors import UserError
from layerwise.jobs import store
from layerwise.jobs.gpus import claim_gpu
from layerwise.jobs.locks import lock_on, take
from layerwise.jobs.making import is_made, make
from layerwise.jobs.tries import Try, begin_try, ending_of
from layerwise.runtime.console import send_output_to, tell
from layerwise.runtime.pace import PACE
from layerwise.runtime.plugins import users_line


def parse_arguments(words: list[str] | None = None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("script", type=Path, help="has `main(spec, job)`")
    parser.add_argument("order", type=Path, help="the job's settings and inputs")
    parser.add_argument("--out", type=Path, required=True, help="the run's folder")
    parser.add_argument("--link", type=Path, help="where the study shows it")
    parser.add_argument("--done", type=Path, help="the empty file that tells Snakemake")
    parser.add_argument("--log", type=Path, required=True)
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--gpus", type=int, default=0, help="0 keeps the job on the CPU")
    parser.add_argument("--minutes", type=int, default=0, help="the run time that it asked for")
    return parser.parse_args(words)


def collect_garbage_rarely() -> None:
    """Importing torch, or planning a study, makes millions of objects that all stay alive."""
    gc.set_threshold(200_000, 50, 50)
    # Python would otherwise search them all once more as it ends.
    atexit.register(gc.freeze)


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
        held.enter_context(lock)
        os.environ["CUDA_VISIBLE_DEVICES"] = card.visible_as


def run(arguments: argparse.Namespace, order: dict[str, Any]) -> None:
    with ExitStack() as held:
        # Any other live copy of the job goes first.
        take(lock := lock_on(store.lock_file(arguments.out)), wait=True)
        held.callback(lock.release)
        if not is_made(order, arguments.out):
            set_up_process(arguments, order, held)
            make(arguments.script, order, arguments.out, arguments.threads)
    if arguments.link:
        store.link(arguments.link, arguments.out)
    if arguments.done:
        arguments.done.touch()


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
        if place := users_line(error):
            attempt.message = f"{place}: {attempt.message}"
        tell(f"\nlayerwise: {attempt.message}\n{more}")
    attempt.save()
    sys.stdout.flush()
    sys.stderr.flush()
    # Everything is on disk, and tearing down torch would cost another second.
    os._exit(attempt.ending != "finished")


if __name__ == "__main__":
    main()
