"""Runs a target's notebook, and keeps the executed copy beside what it drew."""

import os
from pathlib import Path

import papermill

from layerwise.errors import UserError
from layerwise.jobs.job import Job
from layerwise.report.steps import Render
from layerwise.report.summary import Summary

NOTEBOOKS = Path(__file__).parents[1] / "notebooks"


def main(spec: Render, job: Job) -> None:
    # This environment's kernel, even where the user has registered another as `python3`.
    os.environ["JUPYTER_PREFER_ENV_PATH"] = "1"
    notebook = NOTEBOOKS / f"{spec.notebook}.ipynb"
    parameters = {"summary": str(job.out), "out": str(job.out / spec.target)}
    # papermill would only warn, and the notebook would read its own stand-in paths.
    if undeclared := sorted(parameters.keys() - papermill.inspect_notebook(notebook).keys()):
        raise UserError(f"{notebook} must set `{undeclared[0]}` in a cell tagged `parameters`.")
    summary = Summary.load(spec.summary)
    summary.scale = spec.scale
    summary.save(job.out)
    executed = job.out / f"{spec.target}.ipynb"
    papermill.execute_notebook(notebook, executed, parameters, progress_bar=False)
    if missing := [name for name in spec.files if not (job.out / name).is_file()]:
        raise UserError(
            f"{notebook} wrote no {missing[0]}. Call `page.save_table` for a table, and "
            "`page.save_figure` for a figure."
        )
