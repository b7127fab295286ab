# What each job asks for, which goes first, and which are tried again.

from snakemake.jobs import Job
from snakemake.logging import logger

from layerwise.jobs.retries import Retries, memory_mb_for, minutes_for
from layerwise.jobs.schedule import pilots
from layerwise.jobs.gpus import visible_gpus
from layerwise.jobs.slurm.limits import Limits, limits_of

RETRIES = Retries()


@plainly
def job_threads(wildcards):
    if not run_of(wildcards).cost.gpu:
        return 1
    gpus = len(visible_gpus()[: ARGUMENTS.gpu_limit]) if site().is_local else 0
    cores = workflow.resource_settings.cores or COMPUTE.threads
    return min(COMPUTE.threads, max(cores // gpus, 1)) if gpus else COMPUTE.threads


@plainly
def job_gpus(wildcards):
    return int(run_of(wildcards).cost.gpu)


def limits_for(run):
    queue = site().queue(run.rule)
    on_slurm = workflow.is_main_process and (
        queue.partition or site().executor == "slurm"
    )
    return limits_of(queue) if on_slurm else Limits()


@plainly
def job_memory(wildcards, attempt):
    return memory_mb_for(run := run_of(wildcards), limits_for(run))


@plainly
def job_minutes(wildcards, attempt):
    return minutes_for(run := run_of(wildcards), limits_for(run))


@cache
def first_runs():
    for run in pending_runs():
        RETRIES.begin(run)
    return pilots(pending_runs())


@plainly
def job_priority(wildcards):
    return 50 * (run_of(wildcards).folder in first_runs())


def restart_times(job):
    """Snakemake asks once after each failure, and retries while this is at least `job.attempt`."""
    if not workflow.is_main_process or not (run := run_behind(job)):
        return job.rule.restart_times
    latest = RETRIES.latest_try(run)
    if latest and not site().is_local and latest.ending != "stopped" and latest.message:
        logger.error(f"layerwise: {latest.message}")
    if latest and latest.ending == "no_gpu":
        workflow.scheduler.keepgoing = False
    return job.attempt * RETRIES.allow_another(run, latest, job.rule.restart_times)


# `retries:` takes one number for a whole rule, whatever made a job fail.
Job.restart_times = property(restart_times)
