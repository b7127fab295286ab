"""Runs the benchmarks and writes results/bench.csv."""

import argparse
import math
import subprocess
import sys
from importlib import import_module

import pandas as pd
import torch

from benchmarks.studies import Bench
from benchmarks.timing import FILE
from layerwise.jobs.launch import collect_garbage_rarely
from layerwise.jobs.start import best_device

GROUPS = [
    "jobs",
    "commands",
    "twonn",
    "texts",
    "defences",
    "words",
    "randomised",
    "parity",
    "tokens",
    "decoders",
    "retrieval",
    "images",
    "ensembles",
]


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("groups", nargs="*", help=f"of {', '.join(GROUPS)}; all by default")
    parser.add_argument(
        "--study", default="small", help="picks the text models on a GPU (%(default)s)"
    )
    parser.add_argument("--mirror", help="a data_mirror")
    arguments = parser.parse_args()
    if unknown := set(arguments.groups) - set(GROUPS):
        parser.error(f"unknown groups: {', '.join(unknown)}")
    groups = arguments.groups or GROUPS
    if not arguments.groups:
        FILE.unlink(missing_ok=True)
    if len(groups) > 1:
        # A process for each, so that one group's memory is not counted against the next.
        options = [
            "--study",
            arguments.study,
            *(["--mirror", arguments.mirror] if arguments.mirror else []),
        ]
        for group in groups:
            subprocess.run([sys.executable, "-m", "benchmarks", group, *options], check=True)
        return
    collect_garbage_rarely()
    on_gpu = best_device().type == "cuda"
    device = torch.cuda.get_device_name() if on_gpu else f"cpu x{torch.get_num_threads()}"
    FILE.parent.mkdir(exist_ok=True)
    # Groups that are not run now keep their rows.
    rows = (
        {row["name"]: row for row in pd.read_csv(FILE).to_dict("records")} if FILE.exists() else {}
    )
    for group in groups:
        for row in import_module(f"benchmarks.{group}").rows(
            Bench(arguments.study, arguments.mirror)
        ):
            rows[row.name] = {
                "name": row.name,
                "device": device,
                "ours_s": row.ours.seconds,
                "peer": row.peer,
                "peer_s": row.peer_s,
                "ceiling_s": row.ceiling_s,
                "peak_mib": round(row.ours.peak_mib, 0),
            }
            pd.DataFrame(rows.values()).to_csv(FILE, index=False, float_format="%.4g")
            others = {row.peer: row.peer_s, "ceiling": row.ceiling_s}
            beside = "".join(
                f"; {name} {s:.4g} s" for name, s in others.items() if not math.isnan(s)
            )
            print(f"{row.name}: {row.ours.seconds:.4g} s{beside}", flush=True)


main()
