"""The programs that a deployment needs."""

import re
import shutil
from collections.abc import Iterator

from layerwise.checks.findings import Finding, Work
from layerwise.errors import UserError
from layerwise.jobs.launcher import image_file, textattack_python
from layerwise.jobs.slurm.limits import ask

LEAST_CONDA = (24, 7, 1)


def check_software(work: Work) -> Iterator[Finding]:
    plan, site = work.plan, work.site
    uses_textattack = any(run.rule == "attack_with_textattack" for run in work.runs)
    if site.uses_containers:
        names = ["models", "report", *["textattack"] * uses_textattack]
        if not (shutil.which("apptainer") or shutil.which("singularity")):
            yield Finding(
                "containers",
                "FAIL",
                "apptainer is not on the PATH. Load its module, or pass --use-conda.",
            )
        images = (image_file(plan.root, plan.study.compute, name) for name in names)
        for image in (image for image in images if not image.exists()):
            yield Finding("containers", "FAIL", f"{image} is missing. Build it with `make images`.")
        return
    found = (ask("conda", "--version") or "").strip()
    if tuple(map(int, re.findall(r"\d+", found))) >= LEAST_CONDA:
        yield Finding("conda", "ok", f"{found} is installed.")
    else:
        text = (
            f"--use-conda needs conda {'.'.join(map(str, LEAST_CONDA))}, and the PATH has "
            f"{found or 'none'}. Install Miniforge, or leave the option out to use this Python."
        )
        yield Finding("conda", "FAIL" if site.uses_conda else "note", text)
    if uses_textattack and not site.uses_conda:
        try:
            textattack_python(plan.root, plan.study.compute)
        except UserError as error:
            yield Finding("textattack", "FAIL", str(error))
