"""The shell script that starts a job, in any environment, without the library being installed."""

import os
import shlex
import shutil
import sys
from pathlib import Path

from layerwise.data.fetch.token import hub_token_file
from layerwise.errors import UserError
from layerwise.jobs.gpus import visible_gpus
from layerwise.jobs.orders import write_order
from layerwise.jobs.runs import Run
from layerwise.jobs.slurm import relay
from layerwise.locations import STATE
from layerwise.runtime.files import atomically
from layerwise.settings.study import Compute


def write_launch_script(
    file: Path, run: Run, python: str, is_local: bool, minutes: int, again: bool
) -> None:
    """It takes the path of the run's script, and then `layerwise.jobs.launch`'s other options."""
    compute, code = run.plan.study.compute, run.plan.code.snapshot
    # A cluster hands out devices itself, and a job that asked it for one must get it.
    claims_gpu = is_local and bool(visible_gpus())
    variables = {
        "PYTHONPATH": code / "src",
        "LAYERWISE_CHECKPOINT_SECONDS": compute.checkpoint_seconds,
        "LAYERWISE_NEEDS_GPU": int(compute.needs_gpu or claims_gpu or not is_local),
        "LAYERWISE_CLAIMS_GPU": int(claims_gpu),
        # A container has another home folder.
        "HF_TOKEN_PATH": hub_token_file(),
        # glibc would map and unmap every large tensor, at a page fault for each 4 KiB.
        "MALLOC_MMAP_THRESHOLD_": 2**25,
        "MALLOC_TRIM_THRESHOLD_": 2**30,
    }
    lines = [f"export {name}={shlex.quote(str(value))}" for name, value in variables.items()]
    options = [
        write_order(run, again),
        "--out",
        run.folder,
        "--link",
        run.link,
        "--minutes",
        minutes,
    ]
    command = f'{shlex.quote(python)} -P -m layerwise.jobs.launch "$script"'
    command += f" {shlex.join(map(str, options))}"
    lines += [f'script={shlex.quote(str(code))}/"$1"; shift', f'exec {command} "$@"\n']
    with atomically(file, durable=False) as partial:
        partial.write_text("\n".join(lines), encoding="utf-8")


def image_file(root: Path, compute: Compute, environment: str) -> Path:
    return (compute.images or root / "containers") / f"{environment}.sif"


def bind_into_containers(folders: list[Path]) -> None:
    """A container sees only the working directory unless it is told more."""
    login = [hub_token_file()] if hub_token_file().is_file() else []
    bound = [*os.environ.get("APPTAINER_BIND", "").split(","), *map(str, [*folders, *login])]
    os.environ["APPTAINER_BIND"] = ",".join(dict.fromkeys(filter(None, bound)))


def relay_slurm_programs() -> None:
    """Puts `layerwise.jobs.slurm.relay` before Slurm's programs on this process's PATH."""
    folder = (STATE / "slurm-relay").absolute()
    path = os.pathsep.join(each for each in os.get_exec_path() if each != str(folder))
    for name in relay.PROGRAMS:
        if program := shutil.which(name, path=path):
            command = shlex.join([sys.executable, "-I", "-S", relay.__file__, program])
            with atomically(folder / name, durable=False) as partial:
                partial.write_text(f'#!/bin/sh\nexec {command} "$@"\n', encoding="utf-8")
                partial.chmod(0o755)
    os.environ["PATH"] = f"{folder}{os.pathsep}{path}"


def textattack_python(root: Path, compute: Compute) -> str:
    """Without conda or a container, the Python that has TextAttack."""
    python = compute.textattack_python or root / ".tools/textattack/bin/python"
    if not python.exists():
        raise UserError(
            "TextAttack needs an environment of its own. Pass --use-conda, run `make textattack`, "
            "or name a Python that has it as `compute.textattack_python`."
        )
    return str(python.absolute())
