"""A command's folder: it holds the study, the downloads and the runs, and belongs to one job."""

import json
import os
import signal
import subprocess
from contextlib import suppress
from pathlib import Path
from typing import Any

import yaml
from filelock import FileLock

from layerwise.errors import UserError
from layerwise.experiments.study import StudyPlan
from layerwise.jobs.locks import lock_on, take
from layerwise.locations import snakemake_command, workflow_root
from layerwise.runtime.files import atomically
from layerwise.settings.load import load_study

OWNER = ".layerwise.json"
STUDY = Path("study.yaml")
LOG = Path("workflow.log")
_LOCKS: list[FileLock] = []
"""Held until the command ends."""


def enter(folder: Path, identity: dict[str, str]) -> None:
    """Makes `folder` the working directory, if it is empty or the same job left it."""
    marker = folder / OWNER
    if folder.exists() and not marker.is_file() and (folder.is_file() or any(folder.iterdir())):
        raise UserError(
            f"{folder} is not empty, and layerwise did not make it. Choose another --out."
        )
    if marker.is_file() and (owner := json.loads(marker.read_bytes())) != identity:
        raise UserError(
            f"{folder} holds the {owner['command']} of {owner['model']} on {owner['data']}. "
            "Choose another --out."
        )
    if not marker.is_file():
        with atomically(marker) as partial:
            partial.write_text(json.dumps(identity), encoding="utf-8")
    _LOCKS.append(lock_on(folder / ".layerwise.lock"))
    if not take(_LOCKS[-1]):
        raise UserError(f"Another layerwise command is at work in {folder}.")
    os.chdir(folder)


def write_study(settings: dict[str, Any]) -> StudyPlan:
    with atomically(STUDY) as partial:
        partial.write_text(yaml.safe_dump(settings, sort_keys=False, allow_unicode=True), "utf-8")
    return StudyPlan(load_study({"study": STUDY}, workflow_root() / "config"), workflow_root())


def build(targets: list[Path], seconds: float | None = None, optional: bool = False) -> bool:
    """Runs the workflow; false if time ran out. Failures stop the command unless `optional`."""
    # The folder's lock stands in for Snakemake's, which a kill would leave behind.
    options = [
        "--cores",
        "all",
        "--nolock",
        # The default profile keeps going, which only optional jobs should.
        *(
            []
            if optional
            else ["--workflow-profile=none", "--rerun-incomplete", "--scheduler=greedy"]
        ),
        "--config",
        f"study={STUDY}",
    ]
    start = LOG.stat().st_size if LOG.exists() else 0
    with LOG.open("a") as log:
        environment = os.environ | ({"LAYERWISE_TERMINAL": os.ttyname(2)} if os.isatty(2) else {})
        command = snakemake_command([*map(str, targets), *options])
        process = subprocess.Popen(
            command, stdout=log, stderr=log, env=environment, process_group=0
        )
    try:
        failed = process.wait(seconds)
    except subprocess.TimeoutExpired:
        return False
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()
    if failed and not optional:
        output = LOG.read_bytes()[start:].decode(errors="replace")
        cause = output.partition("layerwise: ")[2].partition("\n\n")[0].strip()
        raise UserError(cause or f"The workflow failed. See {LOG.resolve()}.")
    return True
