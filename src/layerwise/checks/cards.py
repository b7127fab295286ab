"""The driver, torch's build and the cards' memory."""

import json
import os
import runpy
import subprocess
import sys
from collections.abc import Iterator, Sequence
from importlib.util import find_spec
from pathlib import Path

from layerwise.checks.findings import Finding, Work
from layerwise.errors import UnusableGpuError
from layerwise.jobs.builds import BUILDS, Build, how_to_choose
from layerwise.jobs.gpus import Card, read_cards, visible_gpus
from layerwise.jobs.launcher import image_file
from layerwise.jobs.needs import smallest_card
from layerwise.jobs.runs import Run
from layerwise.locations import ENVIRONMENTS

ON_CPUS = "To run on CPUs, pass --resources gpu=0."


def check_driver(work: Work) -> Iterator[Finding]:
    """Without starting CUDA. A cluster's cards are out of sight of the submitting host."""
    if not work.gpu_runs or (not work.site.is_local and work.site.gpu_limit != 0):
        return
    try:
        cards = [] if work.site.gpu_limit == 0 else read_cards()
    except UnusableGpuError as error:
        yield Finding("driver", "FAIL", f"{error} Reload or reinstall the driver. {ON_CPUS}")
        return
    if not cards:
        yield _without_gpu(work)
    elif (cuda := _cuda_of_jobs(work)) in BUILDS:
        yield from dict.fromkeys(_driver_of(card, cuda) for card in cards)
    elif cuda is None:
        remedy = f"Install one with: {how_to_choose(13)}. {ON_CPUS}"
        yield Finding("driver", "FAIL", f"This torch is not a CUDA build. {remedy}")
    yield from check_memory(work.gpu_runs, [(card.name, card.total_mib) for card in cards])


def _without_gpu(work: Work) -> Finding:
    if not work.plan.study.compute.needs_gpu:
        return Finding("driver", "note", "No GPU is in use: all jobs run on the CPU.")
    return Finding(
        "driver",
        "FAIL",
        f"No GPU is in use, and on CPUs the study '{work.plan.study.name}' takes weeks. "
        "Submit it with --profile profiles/slurm, try --config study=small, "
        "or insist with --config 'compute={needs_gpu: false}'.",
    )


def _cuda_of_jobs(work: Work) -> int | None:
    """0 where only a job can tell, as in an image."""
    if work.site.uses_containers:
        return 0
    if work.site.uses_conda:
        return work.site.cuda(work.plan.study.compute)
    if not (torch := find_spec("torch")):
        return 0
    # Importing torch would take seconds.
    cuda = runpy.run_path(str(Path(str(torch.origin)).with_name("version.py")))["cuda"]
    return int(cuda.partition(".")[0]) if cuda else None


def _runs_on(build: Build, card: Card) -> bool:
    capability = card.capability or build.least_capability
    return (card.driver or build.least_driver) >= build.least_driver and (
        build.least_capability <= capability <= build.most_capability
    )


def _driver_of(card: Card, cuda: int) -> Finding:
    build = BUILDS[cuda]
    found = f"{card.name} has driver {card.driver} and compute capability {card.capability}"
    if _runs_on(build, card):
        return Finding("driver", "ok", f"{found}, which torch's CUDA {cuda} build runs on.")
    newest = f" to {build.most_capability}" if cuda < max(BUILDS) else ""
    other = next((each for each in BUILDS if _runs_on(BUILDS[each], card)), None)
    remedy = (
        f"Take the CUDA {other} build: {how_to_choose(other)}." if other else "Update the driver."
    )
    return Finding(
        "driver",
        "FAIL",
        f"{found}. torch's CUDA {cuda} build needs driver {build.least_driver} and capability "
        f"{build.least_capability}{newest}. {remedy} {ON_CPUS}",
    )


def check_memory(runs: list[Run], cards: Sequence[tuple[str, float | None]]) -> Iterator[Finding]:
    """`cards` are names and MiB. Any job may land on the smallest."""
    if not (known := [(mib / 1024, name) for name, mib in cards if mib]):
        return
    (gib, name), most = min(known), max(run.cost.card_gib for run in runs)
    if rules := sorted({run.rule for run in runs if run.cost.card_gib > gib}):
        yield Finding(
            "card memory",
            "FAIL",
            f"{name} has {gib:.0f} GiB, and {', '.join(rules)} need a card of "
            f"{smallest_card(most)} GB. Give them a larger one, or name the targets that "
            "`layerwise plan` shows to fit.",
        )
    else:
        yield Finding("card memory", "ok", f"{name} has {gib:.0f} GiB, and jobs need {most:.0f}.")


def check_kernels(work: Work) -> Iterator[Finding]:
    if work.site.is_local and work.gpu_runs and work.site.gpu_limit != 0 and visible_gpus():
        yield from try_cards(work, [], [])


def try_cards(work: Work, wrapper: list[str], runs: list[Run]) -> Iterator[Finding]:
    """Launches kernels in the jobs' own Python, behind `wrapper`. `runs` must fit the cards."""
    if not (python := _python_of_jobs(work)):
        later = "the environment is not installed. Run `layerwise fetch`, and then this again."
        yield Finding("kernel", "note", f"Not tried: {later}")
        return
    variables = {"PYTHONPATH": str(work.plan.root / "src"), "TORCH_DISABLE_NATIVE_JIT": "1"}
    trial = subprocess.run(
        [*wrapper, *python, "-P", "-m", "layerwise.jobs.start"],
        env=os.environ | variables,
        capture_output=True,
        text=True,
        check=False,
    )
    answers = [line for line in trial.stdout.splitlines() if line.startswith(('"', "[{"))]
    if not answers:
        cause = trial.stderr.strip().rpartition("\n")[2]
        if "Unable to allocate resources" in trial.stderr and "busy" in trial.stderr + cause:
            yield Finding(
                "kernel", "note", f"Not tried: no GPU was free ({cause}). Try again later."
            )
        else:
            yield Finding("kernel", "FAIL", f"The trial did not start: {cause}. Mend that first.")
    elif isinstance(cards := json.loads(answers[-1]), str):
        yield Finding("kernel", "FAIL", cards.replace("\n", " "))
    else:
        names = ", ".join(sorted({card["name"] for card in cards}))
        yield Finding("kernel", "ok", f"A convolution and a matrix product ran on {names}.")
        if runs:
            yield from check_memory(runs, [(card["name"], card["total_mib"]) for card in cards])


def _python_of_jobs(work: Work) -> list[str] | None:
    plan = work.plan
    if work.site.uses_containers:
        image = image_file(plan.root, plan.study.compute, "models")
        wrapper = ["apptainer", "exec", "--nv", "--bind", str(plan.root), str(image)]
        return [*wrapper, "python"] if image.exists() else None
    if not work.site.uses_conda:
        return [sys.executable]
    installed = ENVIRONMENTS / "models.json"
    notes = json.loads(installed.read_text().splitlines()[-1]) if installed.exists() else {}
    build = f"+cu{work.site.cuda(plan.study.compute)}"
    in_conda = notes.get("python") not in (None, sys.executable) and build in notes["torch"]
    return [notes["python"]] if in_conda and Path(notes["python"]).exists() else None
