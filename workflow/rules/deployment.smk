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
    launch_script,
    relay_slurm_programs,
    textattack_python,
)
from layerwise.jobs.site import Site

bind_into_containers([ROOT, *PLAN.outside_folders()])
METHODS = workflow.deployment_settings.deployment_method
ARGUMENTS = Site(
    uses_conda=DeploymentMethod.CONDA in METHODS,
    uses_containers=DeploymentMethod.APPTAINER in METHODS,
    gpu_limit=getattr(workflow.global_resources.get("gpu"), "value", None),
    defaults=workflow.resource_settings.default_resources or {},
    by_rule=workflow.resource_settings.overwrite_resources,
)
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


def environment(name):
    return str(pinned_file(ROOT / "envs", name, CUDA))


def image(name):
    return os.path.relpath(PLAN.image(name))


def checked_environment(wildcards):
    return environment(wildcards.run.partition("-")[0])


def checked_image(wildcards):
    return image(wildcards.run.partition("-")[0])


@plainly
def launcher(wildcards):
    """A resource and not a parameter: nothing in it affects results, so it reruns nothing."""
    deployed = ARGUMENTS.uses_conda or ARGUMENTS.uses_containers
    python = "python" if deployed else sys.executable
    job = f"{wildcards.get('stage')}/{wildcards.get('run')}"
    if not deployed and job.startswith(
        ("attack_with_textattack", "check_environment/textattack")
    ):
        python = textattack_python(ROOT, COMPUTE)
    return launch_script(ROOT, python, COMPUTE, site().is_local)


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
