"""Slurm's account, partitions and limits."""

import shlex
import shutil
import subprocess
from collections import defaultdict
from collections.abc import Iterator

from layerwise.checks.cards import try_cards
from layerwise.checks.findings import Finding, Work
from layerwise.jobs.costs import LONGEST_MINUTES
from layerwise.jobs.retries import memory_mb_for, minutes_for
from layerwise.jobs.runs import Run
from layerwise.jobs.slurm.limits import Queue, ask, limits_of
from layerwise.jobs.slurm.relay import PASSING_REFUSAL

SECONDS_FOR_A_GPU = 120
SUBMITTED_WITHOUT_GPU = ("prepare_images", "prepare_questions", "find_neighbours")


def _by_queue(work: Work, runs: list[Run]) -> dict[Queue, list[Run]]:
    queues = defaultdict(list)
    for run in runs:
        queues[work.site.queue(run.rule)].append(run)
    return queues


def _gpu_options(work: Work, runs: list[Run]) -> list[str]:
    """As the plugin asks for the first GPU run's card."""
    rule = next((run.rule for run in runs if run.cost.gpu), None)
    if rule is None or work.site.gpu_limit == 0:
        return []
    model, constraint = (work.site.resource(rule, name) for name in ("gpu_model", "constraint"))
    return [
        f"--gpus={model}:1" if model else "--gpus=1",
        *([f"--constraint={constraint}"] if constraint else []),
    ]


def check_slurm(work: Work) -> Iterator[Finding]:
    """Has Slurm judge the largest request of each queue, without submitting it."""
    submitted = [run for run in work.runs if run.cost.gpu or run.rule in SUBMITTED_WITHOUT_GPU]
    if work.site.executor != "slurm" or not submitted:
        return
    if not shutil.which("sbatch"):
        yield Finding("slurm", "FAIL", "sbatch is not on the PATH. Run this on a login node.")
        return
    polls_sacct = work.site.status_command != "squeue" and shutil.which("sacct")
    if polls_sacct and ask("sacct", "--noheader", "--starttime=now") is None:
        remedy = "Add `slurm-status-command: squeue` to the profile."
        yield Finding("slurm", "FAIL", f"sacct fails, so no job would be seen to end. {remedy}")
    for queue, runs in _by_queue(work, submitted).items():
        yield from _check_queue(work, queue, runs)


def _check_queue(work: Work, queue: Queue, runs: list[Run]) -> Iterator[Finding]:
    limits, name = limits_of(queue), f"The partition '{queue.partition or 'default'}'"
    minutes = minutes_for(max(runs, key=lambda run: run.cost.minutes), limits)
    largest = max(runs, key=lambda run: run.cost.memory_gib)
    memory = memory_mb_for(largest, limits)
    threads = work.plan.study.compute.threads if any(run.cost.gpu for run in runs) else 1
    request = [
        f"--time={minutes}",
        f"--mem={memory}",
        f"--cpus-per-task={threads}",
        *_gpu_options(work, runs),
    ]
    extra = shlex.split(work.site.resource(largest.rule, "slurm_extra") or "")
    command = ["sbatch", "--test-only", *queue.options, *request, *extra, "--wrap=true"]
    trial = subprocess.run(command, capture_output=True, text=True, check=False)
    if trial.returncode and not PASSING_REFUSAL.search(trial.stderr):
        partitions = ", ".join((ask("sinfo", "--noheader", "--format=%R") or "none").split())
        yield Finding(
            "slurm",
            "FAIL",
            f"{name} refuses {' '.join([*queue.options, *request])}: "
            f"{' '.join(trial.stderr.split())}. Set `slurm_account` and each `slurm_partition` in "
            f"the profile. The partitions are: {partitions}.",
        )
        return
    longest = min(limits.minutes, LONGEST_MINUTES)
    yield Finding(
        "slurm", "ok", f"{name} takes its {len(runs)} jobs, for up to {longest:.0f} minutes a try."
    )
    if memory < 1024 * largest.cost.memory_gib:
        yield Finding(
            "slurm",
            "note",
            f"{name} allows {memory / 1024:.0f} GiB of memory, and {largest.rule} may need "
            f"{largest.cost.memory_gib:.0f}. If it is killed, give it another partition.",
        )


def check_cluster_kernels(work: Work) -> Iterator[Finding]:
    """A short job on each GPU partition."""
    if work.site.executor != "slurm" or work.site.gpu_limit == 0:
        return
    for queue, runs in _by_queue(work, work.gpu_runs).items():
        brief = [
            f"--time={min(5, limits_of(queue).minutes)}",
            "--mem=4096",
            "--job-name=layerwise-doctor",
            f"--immediate={SECONDS_FOR_A_GPU}",
        ]
        wrapper = ["srun", *queue.options, *_gpu_options(work, runs), *brief]
        for finding in try_cards(work, wrapper, runs):
            yield finding._replace(text=f"On '{queue.partition or 'default'}': {finding.text}")
