"""Training loops that carry on after a kill as if nothing had happened."""

import time
from collections.abc import Iterator, Sequence

import torch
from safetensors.torch import load_file
from torch import Tensor, nn

from layerwise.runtime.checkpoints import Checkpoints
from layerwise.runtime.console import progress
from layerwise.runtime.randomness import random_state, set_random_state
from layerwise.runtime.snapshots import save_state, under


class Loop:
    """Counts steps, and checkpoints the trained weights, buffers, optimisers and random state."""

    def __init__(
        self,
        checkpoints: Checkpoints,
        what: str,
        modules: Sequence[nn.Module] = (),
        optimisers: Sequence[torch.optim.Optimizer] = (),
    ) -> None:
        self.checkpoints, self.what = checkpoints, what
        self.modules, self.optimisers = nn.ModuleList(modules), optimisers
        self.file = checkpoints.folder / f"{what}.safetensors"
        self.kept: dict[str, Tensor] = {}
        """Anything else that must survive, such as the best weights so far."""

    def steps(self, total: int) -> Iterator[int]:
        self._started = time.perf_counter()
        for step in progress(range(self._restore(), total), self.what):
            yield step
            if self.checkpoints.is_due():
                self._save(step + 1)
        self.checkpoints.notes["training_seconds"] = time.perf_counter() - self._started

    def _changing(self) -> dict[str, Tensor]:
        trained = {name: p for name, p in self.modules.named_parameters() if p.requires_grad}
        return trained | dict(self.modules.named_buffers())

    def _save(self, steps_done: int) -> None:
        state = {"steps": torch.tensor(steps_done), **random_state()}
        state["seconds"] = torch.tensor(time.perf_counter() - self._started)
        state |= {f"model/{name}": value for name, value in self._changing().items()}
        state |= {f"kept/{name}": value for name, value in self.kept.items()}
        for number, optimiser in enumerate(self.optimisers):
            for index, slots in optimiser.state_dict()["state"].items():
                state |= {f"optimiser{number}/{index}/{slot}": v for slot, v in slots.items()}
        with self.checkpoints.saving(self.file) as partial:
            save_state(state, partial)

    @torch.no_grad()
    def _restore(self) -> int:
        if not self.checkpoints.has(self.file):
            return 0
        state = load_file(self.file)
        for name, value in self._changing().items():
            value.copy_(state[f"model/{name}"])
        self.kept.update(under("kept", state))
        for number, optimiser in enumerate(self.optimisers):
            _restore_optimiser(optimiser, under(f"optimiser{number}", state))
        set_random_state(state)
        self._started -= float(state["seconds"])
        self.checkpoints.notes["resumed_at_step"] = int(state["steps"])
        return int(state["steps"])


def _restore_optimiser(optimiser: torch.optim.Optimizer, slots: dict[str, Tensor]) -> None:
    parameters = [p for group in optimiser.param_groups for p in group["params"]]
    for name, value in slots.items():
        index, slot = name.split("/")
        parameter = parameters[int(index)]
        # Fused optimisers need each slot in its parameter's memory layout.
        like = torch.empty_like(parameter) if value.dim() else value.to(parameter.device)
        optimiser.state[parameter][slot] = like.copy_(value)
