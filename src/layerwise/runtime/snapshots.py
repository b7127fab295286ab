"""Saving in the middle of a part that may take long."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file, save_file
from torch import Tensor

from layerwise.runtime.checkpoints import Checkpoints
from layerwise.runtime.randomness import random_state, set_random_state

State = dict[str, Tensor]


def save_state(state: State, file: Path) -> None:
    copies = {name: value.detach().cpu().contiguous().clone() for name, value in state.items()}
    save_file(copies, file)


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

    def __init__(self, checkpoints: Checkpoints, what: str, part: int = 0) -> None:
        self.checkpoints, self.part, self.steps = checkpoints, part, 0
        self.file = checkpoints.folder / f"{what}.snapshot"

    def restore(self) -> State:
        """Empty if the part has yet to begin."""
        state = load_file(self.file) if self.checkpoints.has(self.file) else {}
        if not state or state["part"] != self.part:
            return {}
        set_random_state(state)
        self.steps = self.checkpoints.notes["resumed_at_step"] = int(state["steps"])
        return under("state", state)

    def step_done(self, state: Callable[[], State]) -> None:
        self.steps += 1
        if self.checkpoints.is_due():
            place = {"part": torch.tensor(self.part), "steps": torch.tensor(self.steps)}
            named = {f"state/{name}": value for name, value in state().items()}
            with self.checkpoints.saving(self.file) as partial:
                save_state(place | random_state() | named, partial)
