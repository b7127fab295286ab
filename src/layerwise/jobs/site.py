"""Where Snakemake was told to run jobs: what its arguments and profiles add to a study."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from layerwise.errors import require_known
from layerwise.jobs.builds import BUILDS, DEFAULT_CUDA
from layerwise.jobs.slurm.limits import Queue
from layerwise.settings.study import Compute


@dataclass(frozen=True)
class Site:
    executor: str = "local"
    uses_conda: bool = False
    uses_containers: bool = False
    gpu_limit: int | None = None
    """From `--resources gpu=N`."""
    defaults: Mapping[str, Any] = field(default_factory=dict)
    by_rule: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    """Snakemake's `default-resources` and `set-resources`."""
    qos: str | None = None
    status_command: str | None = None

    @property
    def is_local(self) -> bool:
        return self.executor == "local"

    def resource(self, rule: str, name: str) -> str | None:
        own = self.by_rule.get(rule, {})
        given = own[name] if name in own else self.defaults.get(name)
        text = getattr(given, "raw", given)
        return None if text is None else str(text).strip("'\"")

    def queue(self, rule: str) -> Queue:
        partition, account = (
            self.resource(rule, f"slurm_{each}") for each in ("partition", "account")
        )
        return Queue(partition, account, self.qos or self.resource(rule, "qos"))

    def cuda(self, compute: Compute) -> int:
        """The build of torch that conda installs. The study's choice wins over the profile's."""
        chosen = str(compute.cuda or self.resource("", "cuda") or DEFAULT_CUDA)
        require_known("value of `cuda`", chosen, map(str, BUILDS))
        return int(chosen)
