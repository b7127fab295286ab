"""`layerwise plan`: what a study needs, before any job runs."""

import json
from argparse import Namespace
from collections import defaultdict
from dataclasses import asdict

from tabulate import tabulate

from layerwise.cli.invocation import read_invocation
from layerwise.jobs.needs import Needs
from layerwise.jobs.runs import Run

USUAL_GPUS = 4


def plan(arguments: Namespace) -> None:
    called = read_invocation(arguments.snakemake)
    study, runs = called.plan, called.runs
    gpus = arguments.gpus or called.site.gpu_limit or USUAL_GPUS
    names = [name for name in called.targets or study.pages if name in study.pages]
    by_rule: dict[str, list[Run]] = defaultdict(list)
    for run in runs:
        by_rule[run.rule].append(run)
    targets = {name: Needs.of(study.needed([name]), gpus) for name in names}
    whole, left = Needs.of(runs, gpus), Needs.of(study.pending(runs), gpus)
    on_gpu = [run for run in runs if run.cost.gpu]
    devices = sorted({run.cost.measured_on for run in on_gpu if run.cost.measured_on})
    measured = sum(bool(run.cost.measured_on) for run in on_gpu)
    not_run = {
        name: reasons
        for name, reasons in study.not_run.items()
        if name in called.targets or not called.targets
    }
    if arguments.json:
        facts = {
            "study": study.study.name,
            "gpus": gpus,
            **asdict(whole),
            "left": asdict(left),
            "measured_jobs": measured,
            "measured_on": devices,
            "targets": {name: asdict(needs) for name, needs in targets.items()},
            "rules": {rule: asdict(Needs.of(each, gpus)) for rule, each in by_rule.items()},
            "not_run": not_run,
        }
        print(json.dumps(facts, indent=1))
        return
    print(f"The study '{study.study.name}'. A target's row includes the runs that it shares.\n")
    print(_table(targets | {"All": whole} | ({"Left to do": left} if left != whole else {}), gpus))
    if measured:
        print(f"\nA rehearsal on {', '.join(devices)} sizes {measured} of {len(on_gpu)} GPU jobs.")
    elif on_gpu:
        print(
            "\nTimes and memory are guesses for an H100. The `rehearsal` study measures your own."
        )
    for name, reasons in not_run.items():
        print(f"{name}. {' '.join(reasons)}")


def _table(rows: dict[str, Needs], gpus: int) -> str:
    headings = [
        "Target",
        "Jobs",
        "Downloads",
        "Download\nGiB",
        "Disk\nGiB",
        "Card\nGB",
        "GPU\nhours",
    ]
    headings.append(f"Hours on\n{gpus} GPU{'s' * (gpus > 1)}")
    cells = [[name, *vars(needs).values()] for name, needs in rows.items()]
    return str(tabulate(cells, headings, floatfmt=".1f", missingval="-", numalign="right"))
