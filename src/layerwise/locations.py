"""Where the workflow lies, and how to start it."""

import sys
from pathlib import Path

PACKAGE = Path(__file__).parent
RESULTS, RESOURCES = Path("results"), Path("resources")
STATE = Path(".snakemake/layerwise")
"""Holds nothing that cannot be made again."""
ENVIRONMENTS = STATE / "environments"
"""What each environment said of itself when it was installed."""


def workflow_root() -> Path:
    """The wheel's copy of the workflow, or the clone that the package is installed from."""
    packaged = PACKAGE / "_workflow"
    return packaged if packaged.is_dir() else PACKAGE.parents[1]


def snakemake_arguments(arguments: list[str]) -> list[str]:
    root = workflow_root()
    resolved = [
        # The documented `--profile profiles/slurm` works in any folder.
        str(root / each) if each.startswith("profiles/") and not Path(each).exists() else each
        for each in arguments
    ]
    return ["--snakefile", str(root / "Snakefile"), *resolved]


def snakemake_command(arguments: list[str]) -> list[str]:
    return [sys.executable, "-P", "-m", "snakemake", *snakemake_arguments(arguments)]
