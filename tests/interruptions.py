"""Runs a command on the test cluster, and has Slurm time out and then pre-empt its held job.

As a plug-in defence, this file is also that job: it trains, and stalls while `hold` exists.
"""

import itertools
import os
import subprocess
import sys
import time
from pathlib import Path

lazy from layerwise.settings.defences import Schedule
lazy from layerwise.train.text.fitting import backward, cross_entropy, fine_tune

HOLD = Path("hold")


def train(_settings, task):
    calls = itertools.count()

    def gradients(rows):
        if next(calls) == 2 and HOLD.exists():
            Path(f"held-{os.environ['SLURM_JOB_ID']}").touch()
            time.sleep(600)
        with Path("trained_rows.txt").open("a") as file:
            print(*rows.tolist(), file=file)
        return backward(cross_entropy(task, *task.train.batch(rows)))

    fine_tune(task, Schedule(epochs=1), gradients)


def next_held_job(workflow):
    while not (marker := next(Path().glob("held-*"), None)):
        if workflow.poll() is not None:
            sys.exit("The workflow ended before the job was held.")
        time.sleep(0.2)
    marker.unlink()
    return marker.name.removeprefix("held-")


if __name__ == "__main__":
    HOLD.touch()
    workflow = subprocess.Popen(sys.argv[1:])
    subprocess.run(
        ["scontrol", "update", f"JobId={next_held_job(workflow)}", "TimeLimit=1"], check=True
    )
    next_held_job(workflow)
    HOLD.unlink()
    subprocess.run(
        ["sbatch", "--partition=urgent", "--cpus-per-task=4", "--mem=1", "--wrap=true"], check=True
    )
    failed = workflow.wait()
    subprocess.run(
        ["squeue", "--states=all", "--noheader", "--format=ended as %T after asking %l"], check=True
    )
    sys.exit(failed)
