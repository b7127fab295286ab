"""The order: all that a job is told."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

from layerwise.jobs.records import read_record
from layerwise.jobs.runs import Run
from layerwise.jobs.steps import Step
from layerwise.locations import STATE
from layerwise.runtime.files import atomically


def job_file(study: str, name: str, kind: str) -> Path:
    return STATE / "jobs" / study / f"{name}.{kind}"


def done_file(study: str, rule: str, name: str) -> Path:
    """The job's declared output. It means nothing once the job has ended."""
    return STATE / "done" / study / "runs" / rule / name


def write_order(run: Run, again: bool = False) -> Path:
    """`again` makes a finished run anew."""
    order: dict[str, Any] = {
        "rule": run.rule,
        "identity": run.identity,
        "settings": run.spec.model_dump(mode="json"),
        "code": {"version": run.spec.version, "edits": run.edits}
        if isinstance(run.spec, Step)
        else {},
        "runs": [str(each.folder) for each in run.upstream],
        "files": {name: str(file) for name, file in run.files.items()},
        "content": run.content,
        "online": run.online,
        "cost": asdict(run.guess),
        "replaces": read_record(run.location)["finished"]
        if run.location and (again or not run.is_done)
        else None,
    }
    file = job_file(run.plan.study.name, run.name, "json")
    with atomically(file, durable=False) as partial:
        partial.write_text(json.dumps(order), encoding="utf-8")
    return file
