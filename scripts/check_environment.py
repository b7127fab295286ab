"""Shows that an environment is installed and can import its main packages."""

import sys
from importlib import import_module

from layerwise.runtime.job import Job
from layerwise.specs.fetch import CheckEnvironment


def main(spec: CheckEnvironment, job: Job) -> None:
    job.notes |= {name: str(import_module(name).__version__) for name in spec.imports}
    job.notes["python"] = sys.executable
