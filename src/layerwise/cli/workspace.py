"""A command's folder: it holds the study, the downloads and the runs, and belongs to one job."""

import json
import os
import subprocess
import time
from collections.abc import Iterator, Sequence
from contextlib import chdir, contextmanager
from pathlib import Path
from typing import Any

import yaml

from layerwise.checks.findings import Work
from layerwise.checks.preflight import preflight
from layerwise.errors import UserError
from layerwise.experiments.study import StudyPlan
from layerwise.jobs.locks import lock_on, take
from layerwise.jobs.orders import done_file
from layerwise.jobs.records import is_intact
from layerwise.jobs.runs import Run
from layerwise.jobs.site import Site
from layerwise.jobs.tries import tries_of
from layerwise.locations import snakemake_command, workflow_root
from layerwise.runtime.files import atomically
from layerwise.settings.load import load_study

OWNER = Path(".layerwise.json")
STUDY = Path("study.yaml")
LOG = Path("workflow.log")


@contextmanager
def entered(folder: Path, identity: dict[str, str]) -> Iterator[None]:
    """Works in `folder`, if it is empty, or ours and not claimed by another job."""
    marker = folder / OWNER
    if not marker.is_file():
        if folder.exists() and (folder.is_file() or any(folder.iterdir())):
            raise UserError(
                f"{folder} is not empty, and layerwise did not make it. Choose another --out."
            )
        _write(marker, "{}")
    if not take(lock := lock_on(folder / ".layerwise.lock")):
        raise UserError(f"Another layerwise command is at work in {folder}.")
    try:
        if (owner := json.loads(marker.read_bytes())) not in ({}, identity):
            raise UserError(
                f"{folder} holds the {owner['command']} of {owner['model']} on {owner['data']}. "
                "Choose another --out."
            )
        with chdir(folder):
            yield
    finally:
        lock.release()


def claim(identity: dict[str, str]) -> None:
    """Keeps other jobs out from now on."""
    _write(OWNER, json.dumps(identity))


def _write(file: Path, text: str) -> None:
    with atomically(file) as partial:
        partial.write_text(text, encoding="utf-8")


def write_study(settings: dict[str, Any]) -> StudyPlan:
    _write(STUDY, yaml.safe_dump(settings, sort_keys=False, allow_unicode=True))
    return StudyPlan(load_study({"study": STUDY}, workflow_root() / "config"), workflow_root())


def build(
    plan: StudyPlan,
    wanted: Sequence[str | Path],
    seconds: float | None = None,
    optional: bool = False,
) -> bool:
    """Makes targets, "all" or runs of the study last written; false if time ran out.

    Failures stop the command unless `optional`.
    """
    ends = [
        each
        if isinstance(each, Path)
        else (plan.report() if each == "all" else plan.page(each)).folder
        for each in wanted
    ]
    plan.move_in()
    goals = [each for each in wanted if isinstance(each, str)]
    for run in (plan.runs[each] for each in wanted if isinstance(each, Path)):
        if not is_intact(run.folder):
            (done := done_file(plan.study.name, run.rule, run.name)).unlink(missing_ok=True)
            goals.append(str(done))
    if not goals:
        return True
    # The folder's lock stands in for Snakemake's, which a kill would leave behind.
    options = ["--cores", "all", "--nolock"]
    if not optional:
        # The default profile keeps going, which only optional jobs should.
        options += ["--workflow-profile=none", "--rerun-incomplete", "--scheduler=greedy"]
    command = snakemake_command([*goals, *options, "--config", f"study={STUDY}"])
    started = time.time()
    try:
        failed = run_guarded(command, seconds)
    except subprocess.TimeoutExpired:
        return False
    if failed and not optional:
        raise UserError(_cause(plan, plan.closure(ends), started))
    return True


def run_guarded(command: list[str], seconds: float | None) -> int:
    """Returns the exit status. Neither the command nor its children outlive this call."""
    environment = os.environ | ({"LAYERWISE_TERMINAL": os.ttyname(2)} if os.isatty(2) else {})
    # The guard's input closes however this process ends, even by SIGKILL. It then kills its own
    # process group, which the workflow and its jobs have joined.
    guarding = ["sh", "-c", "read _; kill -KILL 0"]
    with (
        LOG.open("a") as log,
        subprocess.Popen(guarding, stdin=subprocess.PIPE, process_group=0) as guard,
    ):
        return subprocess.call(
            command,
            stdout=log,
            stderr=log,
            env=environment,
            process_group=guard.pid,
            timeout=seconds,
        )


def _cause(plan: StudyPlan, runs: list[Run], since: float) -> str:
    tries = [each for run in runs for each in tries_of(run.log) if each.started >= since]
    for attempt in tries:
        if attempt.ending not in ("finished", "stopped", "unknown"):
            return f"{attempt.message}\nThe job's log is {attempt.log.resolve()}"
    if not tries:
        # The checks that precede all jobs name their own cause.
        preflight(Work(plan, Site(), plan.pending(runs)))
    return f"The workflow failed. See {LOG.resolve()}."
