"""The time that the transformer blocks alone would take for all that some work asks of them."""

from collections import defaultdict
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal, NamedTuple

import torch
from torch import Tensor, nn

from benchmarks.timing import DEVICE, ON_GPU, Timing, timed
from layerwise.models.decoder import DecoderBlock
from layerwise.models.encoders import Block
from layerwise.models.tokens import by_length, pack
from layerwise.runtime.precision import mixed_precision

REPLAYED_TOKENS = 2_000_000 if ON_GPU else 20_000


class Kind(NamedTuple):
    """Passes of one kind cost the same for each token."""

    block: Hashable
    width: int
    training: bool
    autocast: bool
    gradients: Literal["none", "inputs", "weights"] = "none"


@dataclass
class Pass:
    kind: Kind
    lengths: Tensor


class Passes:
    """Inside `with`, notes every pass through a block: of the victim and of any helper model."""

    def __init__(self) -> None:
        self.passes: list[Pass] = []
        self.blocks: dict[Hashable, nn.Module] = {}

    def __enter__(self) -> Passes:
        self._hook = nn.modules.module.register_module_forward_hook(self._note)
        return self

    def __exit__(self, *_error: object) -> None:
        self._hook.remove()

    def _note(self, block: nn.Module, inputs: tuple[Any, ...], output: Any) -> None:
        if not isinstance(block, Block | DecoderBlock):
            return
        state, mask = inputs[:2]
        weight = next(block.parameters())
        name = type(block).__name__, weight.shape, weight.dtype, output.dim()
        self.blocks.setdefault(name, block)
        kind = Kind(name, state.shape[2], block.training, torch.is_autocast_enabled(DEVICE.type))
        self.passes.append(noted := Pass(kind, (mask > 0).sum(1)))

        def note_backward(_gradient: Tensor) -> None:
            learns = weight.requires_grad and torch._C._will_engine_execute_node(
                torch.autograd.graph.get_gradient_edge(weight).node
            )
            noted.kind = kind._replace(gradients="weights" if learns else "inputs")

        if output.requires_grad:
            output.register_hook(note_backward)

    def bare_seconds(self) -> float:
        by_kind = defaultdict(list)
        for each in self.passes:
            by_kind[each.kind].append(each.lengths)
        return sum(self._replayed(kind, torch.cat(each)) for kind, each in by_kind.items())

    def _replayed(self, kind: Kind, lengths: Tensor) -> float:
        """Times full batches that are ready on the device, on a sample of the lengths."""
        # Each sampled length stands for a run of near ones, as in a batch sorted by length.
        run = max(REPLAYED_TOKENS // 10 // int(lengths.float().mean()), 1)
        runs = lengths.sort().values.split(run)
        stride = max(len(runs) // 10, 1)
        sample = torch.cat(runs[stride // 2 :: stride])
        block = self.blocks[kind.block].train(kind.training)
        block.requires_grad_(kind.gradients == "weights")
        batches = [
            (torch.randn(*mask.shape, kind.width, device=DEVICE), mask)
            for _, _, mask in by_length([pack([0] * each) for each in sample.tolist()], DEVICE)
        ]
        seconds = timed(partial(_run, block, kind, batches), 2, warm_up=1).seconds
        return seconds * float(lengths.sum() / sample.sum())


def _run(block: nn.Module, kind: Kind, batches: list[tuple[Tensor, Tensor]]) -> None:
    dtype, backward = torch.bfloat16 if kind.autocast else torch.float32, kind.gradients != "none"
    for state, mask in batches:
        with torch.set_grad_enabled(backward), mixed_precision(DEVICE, dtype):
            output = block(state.detach().requires_grad_(backward), mask)
        if backward:
            output.backward(output.detach())


def timed_with_ceiling(work: Callable[[], object]) -> tuple[Timing, float]:
    with Passes() as passes:
        ours = timed(work)
    return ours, passes.bare_seconds()
