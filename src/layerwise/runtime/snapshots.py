"""Saving in the middle of a part that may take long."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file, save_file
from torch import Tensor

from layerwise.jobs.job import Job
from layerwise.runtime.files import atomically
from layerwise.runtime.randomness import random_state, set_random_state

State = dict[str, Tensor]


def save_state(state: State, file: Path) -> None:
    copies = {name: value.detach().cpu().contiguous().clone() for name, value in state.items()}
    with atomically(file) as partial:
        save_file(copies, partial)


def under(prefix: str, state: State) -> State:
    start = f"{prefix}/"
    return {name.removeprefix(start): v for name, v in state.items() if name.startswith(start)}


def as_state(values: Any) -> State:
    """Of anything that JSON can hold."""
    return {"json": torch.frombuffer(bytearray(json.dumps(values), "ascii"), dtype=torch.uint8)}


def values_in(state: State) -> Any:
    return json.loads(state["json"].numpy().tobytes()) if "json" in state else None


class Snapshot:
    """The state of the numbered `part`, random state included. It replaces the last part's.

    The clock decides when it is saved, and nothing else, so results do not depend on it.
    """

    def __init__(self, job: Job, what: str, part: int = 0) -> None:
        self.job, self.part, self.steps = job, part, 0
        self.file = job.checkpoints / f"{what}.snapshot"

    def restore(self) -> State:
        """Empty if the part has yet to begin."""
        if not self.file.exists() or (state := load_file(self.file))["part"] != self.part:
            return {}
        set_random_state(state)
        self.steps = self.job.notes["resumed_at_step"] = int(state["steps"])
        return under("state", state)

    def step_done(self, state: Callable[[], State]) -> None:
        self.steps += 1
        if self.job.checkpoint_is_due():
            place = {"part": torch.tensor(self.part), "steps": torch.tensor(self.steps)}
            named = {f"state/{name}": value for name, value in state().items()}
            save_state(place | random_state() | named, self.file)
