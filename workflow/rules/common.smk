# The study's plan, and the functions through which rules read it.
#
# The plan decides what to make. A finished run enters the DAG as a plain file in the store, and an
# unfinished one as the empty file that its job touches. Snakemake thus never deletes a run.

import inspect
import os
import sys
from functools import cache, wraps
from pathlib import Path

from snakemake.logging import logger

ROOT = Path(str(workflow.current_basedir)).resolve().parents[1]
sys.path.insert(0, str(ROOT / "src"))

from layerwise.errors import UserError
from layerwise.experiments.study import StudyPlan
from layerwise.jobs.launch import collect_garbage_rarely
from layerwise.jobs.orders import done_file, job_file
from layerwise.jobs.records import RECORD
from layerwise.locations import ENVIRONMENTS
from layerwise.settings.base import values_within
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


collect_garbage_rarely()
STUDY = plainly(lambda _: load_study(config, ROOT / "config"))()
RESULTS = f"results/{STUDY.name}"
# A cluster job reads these files again, and takes what the submitting host planned for it.
PLAN = plainly(lambda _: StudyPlan(STUDY, ROOT))() if workflow.is_main_process else None
TARGETS = PLAN.targets if PLAN else []
COPY_OUT = 'for file in {output:q}; do cp {params.run:q}/"${{file##*/}}" "$file"; done 2>{log:q}'
for notice in PLAN.notices if PLAN else []:
    logger.warning(notice)


def done(rule):
    return str(done_file(STUDY.name, rule, "{run}"))


def launch(script):
    options = (
        "--done {output:q} --log {log:q} --threads {threads} --gpus {resources.gpu}"
    )
    return f"sh {{resources.launcher:q}} {script} {options}"


def starts_jobs():
    """False in a dry run, and for options such as --dag."""
    return workflow.executor_plugin is not None and not workflow.dryrun


@cache
def runs_by_name():
    if starts_jobs():
        PLAN.move_in()
    return {run.name: run for run in PLAN.runs.values()}


def run_of(wildcards):
    if wildcards.run not in runs_by_name():
        raise UserError(f"This study has no run {wildcards.run}.")
    return runs_by_name()[wildcards.run]


def run_behind(job):
    """None for a job that makes no run, or is another workflow's."""
    return runs_by_name().get(job.wildcards.get("run"))


@cache
def forced_scripts():
    """By their scripts, since a workflow that uses ours as a module renames the rules."""
    return " ".join(rule.shellcmd or "" for rule in workflow.dag.forcerules)


@cache
def is_forced(run):
    return f" scripts/{run.rule}.py " in forced_scripts() or any(
        map(is_forced, run.upstream)
    )


def forcing(files):
    """Has Snakemake make files again that it would take for current."""
    names = [str(file) for file in files]
    workflow.dag.forcefiles.update(name for name in names if os.path.exists(name))
    return names


@cache
def input_for(run):
    runs_by_name()
    if run.is_done and not (forced_scripts() and is_forced(run)):
        return ancient(str(run.location / RECORD))
    return forcing([done_file(STUDY.name, run.rule, run.name)])[0]


def reads(setting):
    """The runs that one field of a job's spec names."""

    @plainly
    def inputs(wildcards):
        values = values_within(getattr(run_of(wildcards).spec, setting)) if PLAN else []
        folders = dict.fromkeys(each for each in values if isinstance(each, Path))
        return [input_for(PLAN.runs[folder]) for folder in folders]

    return inputs


@plainly
def reads_all(wildcards):
    return [input_for(run) for run in run_of(wildcards).upstream]


@plainly
def rendered_page(wildcards):
    made = input_for(PLAN.published(wildcards.get("target"))[0])
    forcing(PLAN.stale_files(wildcards.get("target")))
    return made


@plainly
def page_folder(wildcards):
    return str(PLAN.published(wildcards.get("target"))[0].folder)


def published(*targets):
    """The targets' files, and any damaged run behind them, which no finished run would ask for."""

    @plainly
    def inputs(_):
        runs_by_name()
        runs = PLAN.needed(targets)
        damaged = [
            input_for(run) for run in runs if not run.is_done and run.folder.exists()
        ]
        pages = targets or [None, *PLAN.pages]
        return [
            str(file) for target in pages for file in PLAN.published(target)[1]
        ] + damaged

    return inputs


def downloads(*targets):
    @plainly
    def inputs(_):
        installed = (
            ENVIRONMENTS / f"{name}.json" for name in PLAN.environments(targets)
        )
        runs = (PLAN.runs[folder] for folder in PLAN.downloads(targets))
        return [*map(input_for, runs), *forcing(installed)]

    return inputs
