# What each job asks for, which goes first, and which are tried again.

from snakemake.jobs import Job
from snakemake.logging import logger

from layerwise.jobs.retries import Retries, memory_mb_for, minutes_for
from layerwise.jobs.schedule import pilots
from layerwise.jobs.gpus import visible_gpus
from layerwise.jobs.slurm.limits import Limits, limits_of

RETRIES = Retries()


def gpu_threads(wildcards):
    gpus = len(visible_gpus()[: ARGUMENTS.gpu_limit]) if site().is_local else 0
    cores = workflow.resource_settings.cores or COMPUTE.threads
    return min(COMPUTE.threads, max(cores // gpus, 1)) if gpus else COMPUTE.threads


@cache
def limits_for(rule):
    queue = site().queue(rule)
    on_slurm = queue.partition or site().executor == "slurm"
    return limits_of(queue) if on_slurm else Limits()


@plainly
def memory_mb(wildcards, attempt):
    return memory_mb_for(run := run_of(wildcards), limits_for(run.rule)) if PLAN else 1


@plainly
def minutes(wildcards, attempt):
    return minutes_for(run := run_of(wildcards), limits_for(run.rule)) if PLAN else 1


@cache
def first_runs():
    for run in pending_runs():
        RETRIES.begin(run)
    return pilots(pending_runs())


@plainly
def pilots_first(wildcards):
    return 50 if PLAN and run_of(wildcards).folder in first_runs() else 0


def restart_times(job):
    """Snakemake asks once after each failure, and retries while this is at least `job.attempt`."""
    if not PLAN or not (run := run_behind(job)):
        return job.rule.restart_times
    latest = RETRIES.latest_try(run)
    if latest and not site().is_local and latest.ending != "stopped" and latest.message:
        logger.error(f"layerwise: {latest.message}")
    if latest and latest.ending == "no_gpu":
        workflow.scheduler.keepgoing = False
    return job.attempt * RETRIES.allow_another(run, latest, job.rule.restart_times)


# `retries:` takes one number for a whole rule, whatever made a job fail.
Job.restart_times = property(restart_times)
