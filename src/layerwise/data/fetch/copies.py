"""Whether two fetched copies hold the same, however their files are cut and compressed."""

import filecmp
from contextlib import ExitStack
from pathlib import Path

lazy import pyarrow.parquet as pq
lazy from safetensors import safe_open


def is_within(fresh: Path, stored: Path) -> bool:
    """Whether all of `fresh` is in `stored`."""
    differing = [
        file
        for file in fresh.iterdir()
        if not ((old := stored / file.name).is_file() and filecmp.cmp(file, old, shallow=False))
    ]
    tables = [file for file in differing if file.suffix == ".parquet"]
    weights = [file for file in differing if ".safetensors" in file.name]
    return (
        len(tables) + len(weights) == len(differing)
        and all(
            (stored / f.name).is_file() and pq.read_table(f).equals(pq.read_table(stored / f.name))
            for f in tables
        )
        and (not weights or _same_tensors(fresh, stored))
    )


def _same_tensors(*folders: Path) -> bool:
    with ExitStack() as stack:
        first, second = (
            {
                name: reader
                for file in folder.glob("*.safetensors")
                for reader in [stack.enter_context(safe_open(file, "pt"))]
                for name in reader.keys()  # noqa: SIM118
            }
            for folder in folders
        )
        return first.keys() == second.keys() and all(
            first[name].get_tensor(name).equal(second[name].get_tensor(name)) for name in first
        )
