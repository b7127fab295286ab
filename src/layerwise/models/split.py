"""A model split at a layer: `head(trunk(x))`."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from torch import Tensor, nn

from layerwise.errors import UserError
from layerwise.runtime.precision import full_precision


class SplitModel(nn.Module):
    """Stage `l` turns layer `l - 1` into layer `l`, and `output` turns the last into scores.

    Stages are called with the state and a mask, which is `None` for images.
    """

    def __init__(self, stages: Sequence[nn.Module], output: nn.Module) -> None:
        super().__init__()
        self.stages = nn.ModuleList(stages)
        self.output = output

    @property
    def last(self) -> int:
        return len(self.stages) - 1

    def trunk(self, inputs: Tensor, layer: int, mask: Tensor | None = None) -> Tensor:
        if not 0 <= layer <= self.last:
            raise UserError(f"The model has no layer {layer}. Choose from 0 to {self.last}.")
        for index in range(layer + 1):
            inputs = self.stages[index](inputs, mask)
        return inputs

    def head(self, state: Tensor, layer: int, mask: Tensor | None = None) -> Tensor:
        for index in range(layer + 1, len(self.stages)):
            state = self.stages[index](state, mask)
        # bfloat16 would round close scores together, which stalls an attack.
        with full_precision(state):
            scores: Tensor = self.output(state.float())
        return scores

    def forward(self, inputs: Tensor, mask: Tensor | None = None) -> Tensor:
        return self.head(inputs, -1, mask)

    def vector(self, state: Tensor, mask: Tensor | None = None) -> Tensor:
        """The one vector that stands for each example at a layer."""
        return state.flatten(1)

    def vectors(self, inputs: Tensor, mask: Tensor | None = None) -> Iterator[Tensor]:
        """That vector at every layer, from one pass."""
        for stage in self.stages:
            inputs = stage(inputs, mask)
            yield self.vector(inputs, mask).float()

    def freeze_trunk(self, layer: int) -> list[nn.Parameter]:
        """Leaves only the head to train, and returns its parameters."""
        self.requires_grad_(False)
        head = nn.ModuleList([*self.stages[layer + 1 :], self.output])
        return list(head.requires_grad_(True).parameters())


class Stage(nn.Sequential):
    """Modules that have no use for the mask."""

    def forward(self, state: Tensor, mask: Tensor | None = None) -> Tensor:
        for module in self:
            state = module(state)
        return state


@contextmanager
def evaluating(model: nn.Module) -> Iterator[None]:
    """Eval mode inside the block, and each module's own mode after it."""
    modes = [(module, module.training) for module in model.modules()]
    model.eval()
    try:
        yield
    finally:
        for module, training in modes:
            module.training = training
