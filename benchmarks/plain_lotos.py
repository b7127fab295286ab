"""LOTOS one layer and one member at a time: the tests' oracle and the benchmark's peer."""

from itertools import permutations

import torch
from torch import Tensor
from torch.nn import functional

from layerwise.settings.ensembles import Lotos
from layerwise.train.ensembles.operators import Layer


def respond(layer: Layer, vectors: Tensor, weight: Tensor | None = None) -> Tensor:
    """The layer's linear part on each row of `vectors`, by a real convolution."""
    shape = layer.conv_shape
    weight = layer.weight if weight is None else weight
    filters = weight.reshape(len(weight), shape.channels, shape.kernel, shape.kernel)
    images = vectors.reshape(-1, shape.channels, shape.side, shape.side)
    return functional.conv2d(images, filters, stride=shape.stride, padding=shape.kernel // 2)


def power_step(layer: Layer, vectors: Tensor) -> tuple[Tensor, Tensor]:
    """New vectors and singular values."""
    probe = vectors.detach().requires_grad_()
    (back,) = torch.autograd.grad(respond(layer, probe).square().sum() / 2, probe)
    q, r = torch.linalg.qr((vectors + back).T)
    return q.T, (r.diagonal().abs() - 1).abs().sqrt()


def penalty(peers: list[Layer], vectors: list[Tensor], lotos: Lotos) -> Tensor:
    weights = torch.tensor([1 - 0.01 * i for i in range(len(vectors[0]))], device=vectors[0].device)
    terms = [
        weights @ (respond(peers[a], vectors[b]).flatten(1).norm(dim=1) - lotos.mal).relu()
        for a, b in permutations(range(len(peers)), 2)
    ]
    return lotos.weight * torch.stack(terms).sum() / weights.sum()
