"""Takes the place of `-m layerwise.jobs.launch`, and gives a job with a GPU the stand-in."""

import argparse
import contextlib
import runpy
import sys
from pathlib import Path

lazy from strict_device import simulated_cuda

if __name__ == "__main__":
    sys.path.append(str(Path(__file__).resolve().parents[2]))
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    parser.add_argument("--gpus", type=int, default=0)
    with simulated_cuda() if parser.parse_known_args()[0].gpus else contextlib.nullcontext():
        runpy.run_module("layerwise.jobs.launch", run_name="__main__")
