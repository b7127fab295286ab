# Where jobs run: their environment or image, their Python and their GPU.

import os
import sys

from snakemake.exceptions import WorkflowError
from snakemake.logging import logger
from snakemake.settings.types import DeploymentMethod

from layerwise.plan.environments import pinned_file
from layerwise.plan.launcher import (
    bind_into_containers,
    launch_script,
    textattack_python,
)
from layerwise.runtime.gpus import visible_gpus

bind_into_containers([ROOT, *PLAN.outside_folders()])


def environment(name):
    return str(pinned_file(ROOT / "envs", name))


def image(name):
    return os.path.relpath((COMPUTE.images or ROOT / "containers") / f"{name}.sif")


def checked_environment(wildcards):
    return environment(wildcards.run.partition("-")[0])


def checked_image(wildcards):
    return image(wildcards.run.partition("-")[0])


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
