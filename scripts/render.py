"""Runs a target's notebook, and keeps the executed copy beside what it drew."""

import os
from pathlib import Path

import papermill

from layerwise.experiments.summaries import Render
from layerwise.jobs.job import Job
from layerwise.report.summary import Summary

NOTEBOOKS = Path(__file__).parents[1] / "notebooks"


def main(spec: Render, job: Job) -> None:
    # This environment's kernel, even where the user has registered another as `python3`.
    os.environ["JUPYTER_PREFER_ENV_PATH"] = "1"
    name = f"{spec.target}.ipynb"
    summary = Summary.load(spec.summary)
    summary.scale = " ".join(filter(None, [summary.scale, *spec.not_run]))
    summary.save(job.out)
    parameters = {"summary": str(job.out), "out": str(job.out / spec.target)}
    papermill.execute_notebook(NOTEBOOKS / name, job.out / name, parameters, progress_bar=False)
