# Where jobs run: their environment or image, their Python, and whether they can.

import os
import sys
from dataclasses import replace

from snakemake.logging import logger
from snakemake.settings.types import DeploymentMethod

from layerwise.checks.findings import Work
from layerwise.checks.preflight import preflight
from layerwise.jobs.environments import pinned_file
from layerwise.jobs.launcher import (
    bind_into_containers,
    image_file,
    relay_slurm_programs,
    textattack_python,
    write_launch_script,
)
from layerwise.jobs.site import Site

COMPUTE = STUDY.compute
METHODS = workflow.deployment_settings.deployment_method
ARGUMENTS = Site(
    uses_conda=DeploymentMethod.CONDA in METHODS,
    uses_containers=DeploymentMethod.APPTAINER in METHODS,
    gpu_limit=getattr(workflow.global_resources.get("gpu"), "value", None),
    defaults=workflow.resource_settings.default_resources or {},
    by_rule=workflow.resource_settings.overwrite_resources,
)
if PLAN and ARGUMENTS.uses_containers:
    bind_into_containers([ROOT, *PLAN.outside_folders()])
CUDA = plainly(lambda _: ARGUMENTS.cuda(COMPUTE))()


@cache
def site():
    """Snakemake chooses its executor after it has read the rules."""
    plugin, settings = workflow.executor_plugin, workflow.executor_settings
    is_local = workflow.is_main_process and (plugin is None or workflow.local_exec)
    return replace(
        ARGUMENTS,
        executor="local" if is_local else plugin.name,
        qos=getattr(settings, "qos", None),
        status_command=getattr(settings, "status_command", None),
    )


@cache
def environment(name):
    return str(pinned_file(ROOT / "envs", name, CUDA))


def image(name):
    return os.path.relpath(image_file(ROOT, COMPUTE, name))


def python_of(name):
    if ARGUMENTS.uses_conda or ARGUMENTS.uses_containers:
        return "python"
    return textattack_python(ROOT, COMPUTE) if name == "textattack" else sys.executable


def named_environment(wildcards):
    return environment(wildcards.name)


def named_image(wildcards):
    return image(wildcards.name)


@plainly
def named_python(wildcards):
    return python_of(wildcards.name)


def launcher(name):
    """The shell script that starts one job in an environment. It is written for each try."""

    @plainly
    def script(wildcards, attempt):
        file = job_file(STUDY.name, wildcards.run, "launch.sh")
        if PLAN and starts_jobs():
            run = run_of(wildcards)
            asked = minutes(wildcards, attempt=attempt)
            write_launch_script(
                file, run, python_of(name), site().is_local, asked, is_forced(run)
            )
        return str(file)

    return script


@cache
def pending_runs():
    return [run for job in workflow.dag.needrun_jobs() if (run := run_behind(job))]


@plainly
def check_site(_):
    for note in preflight(Work(PLAN, site(), pending_runs())):
        logger.warning(note)
    if site().executor == "slurm":
        relay_slurm_programs()


onstart:
    check_site()
