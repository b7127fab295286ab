"""`layerwise status`: what is done, running and failed, the time left, and the trained models."""

import time
from argparse import Namespace
from collections import Counter
from collections.abc import Sequence

from tabulate import tabulate

from layerwise.cli.invocation import read_invocation
from layerwise.errors import printable
from layerwise.jobs.gpus import visible_gpus
from layerwise.jobs.needs import Needs
from layerwise.jobs.records import read_record
from layerwise.jobs.runs import Run
from layerwise.jobs.tries import Try, tries_of

STATES = ("done", "running", "failed", "stopped", "waiting")


def status(arguments: Namespace) -> None:
    called = read_invocation(arguments.snakemake)
    plan, runs = called.plan, called.runs
    left = plan.pending(runs)
    latest = {run.folder: tries[-1] for run in left if (tries := tries_of(run.log))}
    states = dict.fromkeys((run.folder for run in runs), "done")
    states |= {run.folder: _state(latest.get(run.folder)) for run in left}
    names = [name for name in called.targets or plan.pages if name in plan.pages]
    groups = {name: plan.needed([name]) for name in names} | {"All": runs}
    counts = {name: Counter(states[run.folder] for run in each) for name, each in groups.items()}
    rows = [[name, *(count[state] for state in STATES)] for name, count in counts.items()]
    print(f"Jobs of the study '{plan.study.name}'.\n\n{tabulate(rows, ['Target', *STATES])}")

    for state, heading in (
        ("running", "Running"),
        ("failed", "Failed"),
        ("stopped", "Stopped, to go on from their checkpoints"),
    ):
        _section(
            heading,
            [
                _described(plan.runs[folder], each, state)
                for folder, each in latest.items()
                if states[folder] == state
            ],
        )
    models = [run for run in runs if run.trains and run.is_done]
    _section(
        "Trained models",
        sorted(
            f"{run.trains}: {run.link if run.link.exists() else run.location}" for run in models
        ),
    )
    _section("Not run", plan.notices)

    if not left:
        if any(map(plan.stale_files, names if called.targets else [None, *names])):
            print(f"\nEvery job is done. Run the workflow to bring {plan.results} up to date.")
        else:
            print(f"\nNothing is left to do. The results are in {plan.results}.")
        return
    busy = sum(states[run.folder] == "running" and run.cost.gpu for run in left)
    gpus = arguments.gpus or called.site.gpu_limit or busy or len(visible_gpus()) or 1
    needs, pace = Needs.of(left, gpus), _pace(runs)
    print(
        f"\nTime left: about {_duration(3600 * needs.wall_hours * pace)}, with {gpus} model "
        f"job{'s' * (gpus > 1)} at a time. That is the plan's estimate"
        + (f" times {pace:.1f}, the pace of the finished jobs." if pace != 1 else ".")
    )


def _state(latest: Try | None) -> str:
    if latest is None or latest.ending == "finished":
        return "waiting"
    if latest.is_running:
        return "running"
    return "stopped" if latest.ending == "stopped" else "failed"


def _described(run: Run, latest: Try, state: str) -> str:
    where = f"Slurm job {latest.slurm_job} on {latest.host}" if latest.slurm_job else latest.host
    doing = latest.message or "starting"
    if state == "running":
        left = f", {_duration(latest.seconds_left)} left" if latest.seconds_left else ""
        doing = f"{doing}{left}; for {_duration(time.time() - latest.started)} on {where}"
    elif latest.ending == "unknown":
        doing = f"killed at '{doing}', perhaps for lack of memory"
    return f"{run.rule}/{run.name}: {printable(doing)}\n    log: {latest.log}"


def _pace(runs: list[Run]) -> float:
    """How many times longer than estimated the finished model jobs took."""
    done = [(run, read_record(run.location)) for run in runs if run.cost.gpu and run.location]
    # A resumed job's record holds only its last try's time.
    whole = [(run.cost.minutes, record["seconds"]) for run, record in done if record.get("usage")]
    return (
        sum(seconds for _, seconds in whole) / 60 / sum(guess for guess, _ in whole) if whole else 1
    )


def _section(heading: str, lines: Sequence[str]) -> None:
    if lines:
        print(f"\n{heading}:", *lines, sep="\n  ")


def _duration(seconds: float) -> str:
    for unit, size in (("days", 86_400), ("h", 3600), ("min", 60)):
        if seconds >= 2 * size:
            return f"{seconds / size:.0f} {unit}"
    return f"{seconds:.0f} s"
