"""Stands between Snakemake's plugin and a Slurm program: `relay.py PROGRAM ARGUMENTS...`.

The plugin takes a full queue for a failed job, and waits for ever on two states that are final.
This file imports the standard library only, as it starts at every submission and poll.
"""

import os
import re
import subprocess
import sys
import time
from pathlib import Path

PROGRAMS = ("sbatch", "sacct", "squeue")
PASSING_REFUSAL = re.compile(
    r"Submit\w*Limit|Socket timed out|Unable to contact slurm controller|temporarily una"
)
LONGEST_PAUSE = 120
_UNHEEDED_ENDING = re.compile(r"\|(PREEMPTED|CANCELLED by \d+)$", re.MULTILINE)


def relay(command: list[str]) -> int:
    submits, parent, pause = Path(command[0]).name == "sbatch", os.getppid(), 1
    script = sys.stdin.read() if submits and "/dev/stdin" in command else None
    while True:
        answer = subprocess.run(command, input=script, capture_output=True, text=True, check=False)
        must_wait = submits and answer.returncode and PASSING_REFUSAL.search(answer.stderr)
        if not must_wait or os.getppid() != parent:
            break
        time.sleep(pause := min(2 * pause, LONGEST_PAUSE))
    sys.stdout.write(_UNHEEDED_ENDING.sub("|CANCELLED", answer.stdout))
    sys.stderr.write(answer.stderr)
    return answer.returncode


if __name__ == "__main__":
    sys.exit(relay(sys.argv[1:]))
