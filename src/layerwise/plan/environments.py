"""Conda environments. `envs/NAME.yaml` lists packages, and `envs/versions.txt` pins them."""

import sys
from pathlib import Path

import yaml

from layerwise.runtime.files import named_by_content


def pinned(envs: Path, name: str) -> str:
    lines = (envs / "versions.txt").read_text(encoding="utf-8").splitlines()
    pins = {line.partition("==")[0]: line for line in lines if "==" in line}
    environment = yaml.safe_load((envs / f"{name}.yaml").read_bytes())
    packages = environment["dependencies"][-1]["pip"]
    options = [line for line in lines if line.startswith("--")]
    packages[:] = [*options, *(each if "==" in each else pins[each] for each in packages)]
    return yaml.safe_dump(environment)


def pinned_file(envs: Path, name: str) -> Path:
    """The environment as a file that Snakemake can hand to conda."""
    return named_by_content(Path(".snakemake/envs").absolute(), f"{name}.yaml", pinned(envs, name))


if __name__ == "__main__":
    sys.stdout.write(pinned(Path(sys.argv[1]), sys.argv[2]))
