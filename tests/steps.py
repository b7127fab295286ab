"""Calling a step's script without the launcher."""

import runpy

from conftest import ROOT

from layerwise.jobs.job import Job


def run_script(rule, spec, out, checkpoints=None, **options):
    """Returns the job's notes."""
    out.mkdir(exist_ok=True)
    job = Job(out, checkpoints or out, **options)
    runpy.run_path(str(ROOT / "scripts" / f"{rule}.py"))["main"](spec, job)
    return job.notes
