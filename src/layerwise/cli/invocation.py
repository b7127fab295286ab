"""Reading Snakemake's arguments and profiles as Snakemake does, for commands that run no job."""

import contextlib
import io
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml
from snakemake.cli import parse_args, parse_config
from snakemake.utils import update_config

from layerwise.errors import UserError
from layerwise.experiments.study import StudyPlan
from layerwise.jobs.runs import Run
from layerwise.jobs.site import Site
from layerwise.locations import snakemake_arguments, workflow_root
from layerwise.settings.load import load_study


@dataclass
class Invocation:
    plan: StudyPlan
    site: Site
    targets: list[str]

    @property
    def runs(self) -> list[Run]:
        """Behind the targets, but for those that cannot run at all."""
        unblocked = [
            target
            for target in self.targets
            if target in self.plan.pages or target not in self.plan.not_run
        ]
        return self.plan.needed(unblocked) if unblocked or not self.targets else []


def read_invocation(arguments: list[str]) -> Invocation:
    """Moves to `--directory`, as Snakemake would."""
    given = parse_arguments(arguments)
    config: dict[str, object] = {}
    for file in given.configfile or []:
        update_config(config, yaml.safe_load(Path(file).read_bytes()))
    try:
        update_config(config, parse_config(given.config))
    except ValueError as error:
        raise UserError(f"--config: {error}") from None
    if given.directory:
        os.chdir(given.directory)
    methods = {str(method) for method in given.software_deployment_method}
    qos, status = (getattr(given, f"slurm_{name}", None) for name in ("qos", "status_command"))
    site = Site(
        executor=given.executor or "local",
        uses_conda=given.use_conda or "conda" in methods,
        uses_containers=given.use_apptainer or "apptainer" in methods,
        gpu_limit=given.resources["gpu"].value if "gpu" in (given.resources or {}) else None,
        defaults=given.default_resources or {},
        by_rule=given.set_resources or {},
        qos=qos if isinstance(qos, str) else None,
        status_command=status if isinstance(status, str) else None,
    )
    root = workflow_root()
    targets = [target for target in given.targets if target != "all"]
    return Invocation(StudyPlan(load_study(config, root / "config"), root), site, targets)


def parse_arguments(arguments: list[str]) -> Any:
    # Snakemake would print its profiles, or pages of usage before an error.
    with contextlib.redirect_stderr(io.StringIO()) as said:
        try:
            return parse_args(snakemake_arguments(arguments))[1]
        except SystemExit:
            raise UserError(
                said.getvalue().strip().rpartition("\n")[2].removeprefix("snakemake: ")
            ) from None
