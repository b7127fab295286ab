"""`layerwise clean`: lists the runs that no study uses, and deletes them when told to."""

from argparse import Namespace
from pathlib import Path

from tabulate import tabulate

from layerwise.cli.invocation import read_invocation
from layerwise.errors import UserError, printable
from layerwise.jobs.unused import delete, names_of, unused


def clean(arguments: Namespace) -> None:
    called = read_invocation(arguments.snakemake)
    if called.targets:
        raise UserError("`clean` takes no targets: it keeps what any target of any study uses.")
    if not (found := names_of(unused(called.plan))):
        print("Every run is in use.")
        return
    sizes = {folder: _mib(folder) for folder in found}
    rows = [
        [sizes[f], printable(str(f)), printable(links[0].name) if links else ""]
        for f, links in found.items()
    ]
    print(tabulate(rows, ["MiB", "Unused", "Was shown as"], floatfmt=".1f"))
    if not arguments.delete:
        print(f"\n{len(found)} runs, {sum(sizes.values()):,.1f} MiB. Add --delete to delete them.")
        return
    deleted = [folder for folder, links in found.items() if delete(folder, links)]
    busy = f" Jobs are at work on {len(found) - len(deleted)}." * (len(deleted) < len(found))
    print(f"\nDeleted {len(deleted)} runs, {sum(sizes[each] for each in deleted):,.1f} MiB.{busy}")


def _mib(folder: Path) -> float:
    return sum(file.stat().st_size for file in folder.rglob("*") if file.is_file()) / 2**20
