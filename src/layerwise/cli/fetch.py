"""`layerwise fetch`: the downloads and environments of some targets, and nothing else."""

import os
import sys
from argparse import Namespace
from contextlib import chdir

from layerwise.cli.invocation import parse_arguments, read_invocation
from layerwise.errors import require_known
from layerwise.locations import snakemake_command


def fetch(arguments: Namespace) -> None:
    given = parse_arguments(arguments.snakemake)
    # Reading the study moves to `--directory`, which Snakemake will do again.
    with chdir("."):
        known = read_invocation(arguments.snakemake).plan.targets
    for target in given.targets:
        require_known("target", target, [*known, "all"])
    rules = [f"fetch_{target}".removesuffix("_all") for target in given.targets] or ["fetch"]
    options = list(arguments.snakemake)
    for target in given.targets:
        options.remove(target)
    cores = [] if given.cores or given.jobs else ["--cores", "4"]
    os.execv(sys.executable, snakemake_command([*rules, *cores, *options]))
