# The study's plan, and the functions through which rules read it.

import inspect
import math
import os
import sys
from functools import cache, wraps
from pathlib import Path

from snakemake.exceptions import WorkflowError
from snakemake.io import IOFile
from snakemake.logging import logger
from snakemake.settings.types import DeploymentMethod

ROOT = Path(str(workflow.current_basedir)).resolve().parents[1]
sys.path.insert(0, str(ROOT / "src"))

from layerwise.errors import UserError
from layerwise.plan.environments import pinned_file
from layerwise.plan.launcher import (
    bind_into_containers,
    launch_script,
    textattack_python,
)
from layerwise.plan.study import StudyPlan
from layerwise.plan.targets import SUMMARIES
from layerwise.runtime.gpus import visible_gpus
from layerwise.runtime.launch import collect_garbage_rarely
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
bind_into_containers([ROOT, *PLAN.outside_folders()])
FORMATS = {"figures": ["pdf", "png", "csv"], "tables": ["csv", "md", "tex"]}


def environment(name):
    return str(pinned_file(ROOT / "envs", name))


def image(name):
    return os.path.relpath((COMPUTE.images or ROOT / "containers") / f"{name}.sif")


def checked_environment(wildcards):
    return environment(wildcards.run.partition("-")[0])


def checked_image(wildcards):
    return image(wildcards.run.partition("-")[0])


def run_of(wildcards):
    return run_named(wildcards.stage, wildcards.run)


@cache
def run_named(stage, name):
    for parent in (Path("resources"), PLAN.results / "runs"):
        if run := PLAN.runs.get(parent / stage / name):
            return run
    raise UserError(f"This study has no run {stage}/{name}.")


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
def job_threads(wildcards):
    return COMPUTE.threads if run_of(wildcards).cost.gpu else 1


@plainly
def job_gpus(wildcards):
    return int(run_of(wildcards).cost.gpu)


@plainly
def job_memory(wildcards, attempt):
    return math.ceil(1024 * run_of(wildcards).cost.memory_gib) * 2 ** (attempt - 1)


@plainly
def job_minutes(wildcards, attempt):
    estimate = run_of(wildcards).cost.minutes * COMPUTE.cost_scale
    return math.ceil(10 + 3 * estimate) * 2 ** (attempt - 1)


@plainly
def page_inputs(wildcards):
    return [*inputs_of(PLAN.page(wildcards.run)), str(PLAN.notebook(wildcards.run))]


@plainly
def page_order(wildcards):
    return PLAN.page(wildcards.run).order


def files_of(target):
    folder = "tables" if "table" in target or target == "claims" else "figures"
    return [f"{RESULTS}/{folder}/{target}.{suffix}" for suffix in FORMATS[folder]]


@plainly
def report_inputs(_):
    template = ROOT / "src/layerwise/present/report.html.j2"
    return [*inputs_of(PLAN.report()), str(template)]


@plainly
def report_order(_):
    return PLAN.report().order


def report_files(_):
    pages = [file for target in PLAN.pages for file in files_of(target)]
    return [f"{RESULTS}/report.html", *pages]


@plainly
def downloads(_):
    return [str(folder) for folder in PLAN.downloads()]


def gpu_limit():
    limit = workflow.global_resources.get("gpu")
    return None if limit is None else limit.value


def runs_here():
    return workflow.is_main_process and workflow.local_exec


@plainly
def launcher(wildcards):
    """A resource and not a parameter: nothing in it affects results, so it reruns nothing."""
    deployed = workflow.deployment_settings.deployment_method & {
        DeploymentMethod.CONDA,
        DeploymentMethod.APPTAINER,
    }
    # A cluster hands out devices itself.
    pool = visible_gpus()[: gpu_limit()] if runs_here() else ()
    python = "python" if deployed else sys.executable
    job = f"{wildcards.get('stage')}/{wildcards.get('run')}"
    if not deployed and job.startswith(
        ("attack_with_textattack", "check_environment/textattack")
    ):
        python = textattack_python(ROOT, COMPUTE)
    return launch_script(ROOT, python, COMPUTE, pool)


def check_hardware():
    if not runs_here() or (visible_gpus() and gpu_limit() != 0):
        return
    jobs = workflow.dag.needrun_jobs()
    if not any(
        run_of(job.wildcards).cost.gpu for job in jobs if job.wildcards.get("stage")
    ):
        return
    if COMPUTE.needs_gpu:
        raise WorkflowError(
            f"No GPU is in use, and on CPUs the study '{PLAN.study.name}' takes weeks. "
            "Submit it with --profile profiles/slurm, try --config study=small, "
            "or insist with --config 'compute={needs_gpu: false}'."
        )
    logger.warning("No GPU is in use: all jobs run on the CPU.")


onstart:
    check_hardware()
