"""Convolutional networks. They take pixels in [0, 1] and standardise them."""

from collections.abc import Callable
from functools import partial

import torch
from torch import Tensor, nn

from layerwise.models.split import SplitModel, Stage
from layerwise.settings.data import Pixels
from layerwise.settings.ensembles import Architecture

AVX2_LANES = 8


class Standardise(nn.Module):
    mean: Tensor
    std: Tensor

    def __init__(self, mean: list[float], std: list[float]) -> None:
        super().__init__()
        self.register_buffer("mean", torch.tensor(mean).view(-1, 1, 1), persistent=False)
        self.register_buffer("std", torch.tensor(std).view(-1, 1, 1), persistent=False)

    def forward(self, pixels: Tensor) -> Tensor:
        return ((pixels - self.mean) / self.std).contiguous(memory_format=torch.channels_last)

    def undo(self, standardised: Tensor) -> Tensor:
        return standardised * self.std + self.mean


class Conv(nn.Module):
    """A bias-free convolution and its batch norm, if any."""

    def __init__(self, inputs: int, outputs: int, kernel: int, stride: int, norm: bool) -> None:
        super().__init__()
        self.conv = nn.Conv2d(inputs, outputs, kernel, stride, kernel // 2, bias=False)
        self.norm = nn.BatchNorm2d(outputs) if norm else None

    def forward(self, state: Tensor) -> Tensor:
        conv, step = self.conv, self.conv.stride[0]
        if state.is_cpu and conv.kernel_size[0] == 1 < step and conv.in_channels < AVX2_LANES:
            # With AVX2, oneDNN's backward pass of such a strided convolution corrupts memory.
            state = nn.functional.conv2d(state[..., ::step, ::step], conv.weight)
        else:
            state = conv(state)
        output: Tensor = state if self.norm is None else self.norm(state)
        return output


class Block(nn.Module):
    """A residual block, up to its last ReLU."""

    def __init__(self, inputs: int, outputs: int, stride: int, norm: bool, halve: bool) -> None:
        super().__init__()
        self.first = Conv(inputs, outputs, 3, stride, norm)
        self.second = Conv(outputs, outputs, 3, 1, norm)
        reshapes = stride != 1 or inputs != outputs
        self.shortcut = Conv(inputs, outputs, 1, stride, norm) if reshapes else None
        self.halve = halve

    def forward(self, state: Tensor) -> Tensor:
        branch: Tensor = self.second(self.first(state).relu_())
        if self.shortcut is None:
            return branch.add_(state)
        branch.add_(self.shortcut(state))
        return branch.mul_(0.5) if self.halve else branch


class Tree(nn.Module):
    """DLA's aggregation tree, up to its last ReLU. Only what reads the input changes its shape."""

    def __init__(self, inputs: int, outputs: int, level: int, stride: int, norm: bool) -> None:
        super().__init__()
        first = Block(inputs, outputs, stride, norm, halve=False)
        subtree = [Tree(inputs, outputs, 1, stride, norm)] if level == 2 else []
        self.readers = nn.ModuleList([first, *subtree])
        self.chain = nn.ModuleList(Block(outputs, outputs, 1, norm, False) for _ in range(level))
        self.root = Conv(2 * level * outputs, outputs, 1, 1, norm)

    def forward(self, state: Tensor) -> Tensor:
        nodes = [reader(state).relu_() for reader in self.readers]
        for block in self.chain:
            nodes.append(block(nodes[-1]).relu_())
        output: Tensor = self.root(torch.cat(nodes, 1))
        return output


class GlobalAverage(nn.Module):
    def forward(self, state: Tensor) -> Tensor:
        return state.mean((2, 3))


def _resnet(depths: list[int], channels: int, width: int, norm: bool) -> list[nn.Module]:
    parts: list[nn.Module] = [Conv(channels, width, 3, 1, norm=False)]
    inputs = width
    for level, depth in enumerate(depths):
        for position in range(depth):
            stride = 2 if level and not position else 1
            parts.append(Block(inputs, width << level, stride, norm, halve=True))
            inputs = width << level
    return parts


def _dla(channels: int, width: int, norm: bool) -> list[nn.Module]:
    quarter, half = width // 4, width // 2
    return [
        Conv(channels, quarter, 3, 1, norm=False),
        Conv(quarter, quarter, 3, 1, norm),
        Conv(quarter, half, 3, 1, norm),
        *(
            Tree(half << index, width << index, level, stride, norm)
            for index, (level, stride) in enumerate([(1, 1), (2, 2), (2, 2), (1, 2)])
        ),
    ]


def _vgg13(standardise: Standardise, width: int, norm: bool) -> list[Stage]:
    """Layer 0 is the image, and layers 1 to 10 are the ReLUs."""
    stages, inputs = [Stage()], len(standardise.mean)
    for index, multiple in enumerate([1, 1, 2, 2, 4, 4, 8, 8, 8, 8]):
        pool = [nn.MaxPool2d(2, ceil_mode=True)] if index % 2 == 0 else []
        conv = Conv(inputs, multiple * width, 3, 1, norm)
        stages.append(Stage(*(pool if index else [standardise]), conv, nn.ReLU(inplace=True)))
        inputs = multiple * width
    return [*stages, Stage(nn.AdaptiveMaxPool2d(1), nn.Flatten())]


_RESIDUAL: dict[str, Callable[[int, int, bool], list[nn.Module]]] = {
    "resnet18": partial(_resnet, [2, 2, 2, 2]),
    "resnet34": partial(_resnet, [3, 4, 6, 3]),
    "dla": _dla,
}


def build_cnn(architecture: Architecture, pixels: Pixels, width: int, norm: bool) -> SplitModel:
    """Layer 0 is the image. In a residual network, each odd layer is the input of a ReLU."""
    standardise = Standardise(pixels.mean, pixels.std)
    if architecture == "vgg13":
        stages = _vgg13(standardise, width, norm)
    else:
        stem, *rest = _RESIDUAL[architecture](len(pixels.mean), width, norm)
        stages = [Stage()]
        for stage in (Stage(standardise, stem), *map(Stage, rest)):
            stages += [stage, Stage(nn.ReLU(inplace=True))]
        stages.append(Stage(GlobalAverage()))
    return SplitModel(stages, nn.Linear(8 * width, pixels.classes))


@torch.no_grad()
def initialise_orthogonally(model: nn.Module) -> None:
    """Gives each convolution orthonormal filters, so that the signal survives the depth."""
    for module in model.modules():
        if isinstance(module, nn.Conv2d):
            filters = torch.empty(module.weight.shape, device=module.weight.device)
            module.weight.copy_(nn.init.orthogonal_(filters))
