# The study's plan, and the functions through which rules read it.

import inspect
import os
import sys
from functools import cache, wraps
from pathlib import Path

from snakemake.io import IOFile
from snakemake.logging import logger

ROOT = Path(str(workflow.current_basedir)).resolve().parents[1]
sys.path.insert(0, str(ROOT / "src"))

from layerwise.errors import UserError
from layerwise.experiments.study import StudyPlan
from layerwise.jobs.launch import collect_garbage_rarely
from layerwise.settings.load import load_study


def plainly(function):
    """Ends the run with a user error's own words, which a traceback would bury."""

    @wraps(function)
    def wrapper(wildcards=None, **others):
        try:
            return function(wildcards, **others)
        except UserError as error:
            print(f"layerwise: {error}", file=sys.stderr, flush=True)
            os._exit(1)

    # Snakemake asks for it at every call.
    wrapper.__signature__ = inspect.signature(function)
    return wrapper


@plainly
def plan_study(_):
    return StudyPlan(load_study(config, ROOT / "config"), ROOT)


collect_garbage_rarely()
PLAN = plan_study()
COMPUTE = PLAN.study.compute
RESULTS = str(PLAN.results)
if workflow.is_main_process:
    for notice in PLAN.notices:
        logger.warning(notice)


def run_of(wildcards):
    return run_named(wildcards.stage, wildcards.run)


@cache
def run_named(stage, name):
    for parent in (Path("resources"), PLAN.results / "runs"):
        if run := PLAN.runs.get(parent / stage / name):
            return run
    raise UserError(f"This study has no run {stage}/{name}.")


def run_behind(job):
    """None for a job that only gathers files, or is another workflow's."""
    folder = job.output.get("folder")
    return folder and PLAN.runs.get(Path(folder))


def inputs_of(run):
    # A cluster job that outlived Snakemake has no metadata by which a change would show.
    if workflow.is_main_process and run.folder.exists():
        if not workflow.persistence.metadata(IOFile(str(run.folder))):
            run.expire_if_outdated()
    return [str(path) for path in (*(each.folder for each in run.upstream), *run.files)]


@plainly
def job_inputs(wildcards):
    return inputs_of(run_of(wildcards))


@plainly
def job_order(wildcards):
    return run_of(wildcards).order


@plainly
def page_inputs(wildcards):
    return [*inputs_of(PLAN.page(wildcards.run)), str(PLAN.notebook(wildcards.run))]


@plainly
def page_order(wildcards):
    return PLAN.page(wildcards.run).order


def files_of(target):
    return plainly(
        lambda _: [str(file) for file in PLAN.page(target) and PLAN.files_of(target)]
    )


def pages_in(*folders):
    """Matches the targets that publish in just these folders."""
    names = (
        name for name in PLAN.pages if set(PLAN.kind_of(name).formats) == {*folders}
    )
    return "|".join(names) or "(?!)"


@plainly
def report_inputs(_):
    template = ROOT / "src/layerwise/report/report.html.j2"
    return [*inputs_of(PLAN.report()), str(template)]


@plainly
def report_order(_):
    return PLAN.report().order


def report_files(_):
    pages = [file for target in PLAN.pages for file in PLAN.files_of(target)]
    return [f"{RESULTS}/report.html", *map(str, pages)]


def downloads(*targets):
    return plainly(lambda _: [str(folder) for folder in PLAN.downloads(targets)])
