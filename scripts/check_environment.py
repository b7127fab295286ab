"""Shows that an environment is installed and can import its main packages."""

import sys
from importlib import import_module

from layerwise.experiments.downloads.steps import CheckEnvironment
from layerwise.jobs.job import Job


def main(spec: CheckEnvironment, job: Job) -> None:
    job.notes |= {name: str(import_module(name).__version__) for name in spec.imports}
    job.notes["python"] = sys.executable
