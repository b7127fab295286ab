"""Conda environments. `envs/NAME.yaml` lists packages, and `envs/versions.txt` pins them.

`python -m layerwise.jobs.environments ENVS NAME CUDA` prints one, or for the name `all` the pins.
"""

import sys
from pathlib import Path

lazy import yaml

from layerwise.jobs.builds import BUILDS, DEFAULT_CUDA
from layerwise.runtime.files import named_by_content


def pins(envs: Path, cuda: int = DEFAULT_CUDA) -> list[str]:
    """pip's options, and a version for each package."""
    text = (envs / "versions.txt").read_text(encoding="utf-8")
    lines = [line for line in text.splitlines() if line and not line.startswith("#")]
    if not (tag := BUILDS[cuda].tag):
        return lines
    tagged = [f"{line}+{tag}" if line.startswith("torch==") else line for line in lines]
    # torch's page alone, so that no other package can come from there.
    return [f"--find-links=https://download.pytorch.org/whl/{tag}/torch/", *tagged]


def pinned(envs: Path, name: str, cuda: int = DEFAULT_CUDA) -> str:
    environment = yaml.safe_load((envs / f"{name}.yaml").read_bytes())
    packages = environment["dependencies"][-1]["pip"]
    lines = pins(envs, cuda if "torch" in packages else DEFAULT_CUDA)
    versions = {line.partition("==")[0]: line for line in lines}
    options = [line for line in lines if line.startswith("--")]
    packages[:] = [*options, *(each if "==" in each else versions[each] for each in packages)]
    return yaml.safe_dump(environment)


def pinned_file(envs: Path, name: str, cuda: int) -> Path:
    """The environment as a file that Snakemake can hand to conda."""
    text = pinned(envs, name, cuda)
    return named_by_content(Path(".snakemake/envs").absolute(), f"{name}.yaml", text)


if __name__ == "__main__":
    folder, wanted, cuda = Path(sys.argv[1]), sys.argv[2], int(sys.argv[3])
    sys.stdout.write(
        "\n".join(pins(folder, cuda)) if wanted == "all" else pinned(folder, wanted, cuda)
    )
