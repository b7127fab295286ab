"""Tracking every layer of an ensemble, and the LOTOS penalty that falls out of it."""

from collections import defaultdict
from collections.abc import Hashable, Iterator
from functools import cache
from typing import cast

import torch
from torch import Tensor, nn

from layerwise.models.cnns import Conv
from layerwise.models.ensemble import Ensemble
from layerwise.models.split import evaluating
from layerwise.settings.ensembles import Lotos
from layerwise.train.ensembles.convolved import operators_for
from layerwise.train.ensembles.operators import ConvShape, Layer, Operators

FIRST_ITERATIONS = 100


def convolutions(ensemble: Ensemble) -> list[list[Layer]]:
    """Each member's convolutions in the order of use, with the input shapes that they meet."""
    found: list[list[Layer]] = []

    def note(module: nn.Module, inputs: tuple[Tensor, ...]) -> None:
        unit = cast(Conv, module)
        _, channels, side, _ = inputs[0].shape
        conv_shape = ConvShape(channels, side, unit.conv.kernel_size[0], unit.conv.stride[0])
        weight = cast(nn.Parameter, unit.conv.weight)
        found[-1].append(Layer(len(found) - 1, len(found[-1]), conv_shape, weight, unit.norm))

    hooks = [m.register_forward_pre_hook(note) for m in ensemble.modules() if isinstance(m, Conv)]
    side = ensemble.pixels.size
    with evaluating(ensemble), torch.no_grad():
        for member in ensemble.members:
            found.append([])
            member(ensemble.standardise.mean.expand(1, -1, side, side))
    for hook in hooks:
        hook.remove()
    return found


def grouped(rows: list[list[Layer]], k: int) -> list[Operators]:
    by_shape: dict[Hashable, list[list[Layer]]] = defaultdict(list)
    for peers in rows:
        by_shape[peers[0].conv_shape, *(len(layer.weight) for layer in peers)].append(peers)
    return [operators_for(layers, k) for layers in by_shape.values()]


class Spectra(nn.Module):
    def __init__(self, ensemble: Ensemble, lotos: Lotos | None) -> None:
        super().__init__()
        self.lotos = lotos
        members = convolutions(ensemble)
        shapes = [[(each.conv_shape, each.weight.shape) for each in member] for member in members]
        # Different architectures agree only in the input of their first layer.
        shared = len(members[0]) if all(each == shapes[0] for each in shapes) else 1
        corresponding = [[member[depth] for member in members] for depth in range(shared)]
        outputs = [cast(nn.Parameter, member.output.weight) for member in ensemble.members]
        self.peers = grouped(corresponding, lotos.k if lotos else 1)
        self.loners = grouped([[layer] for member in members for layer in member[shared:]], 1)
        self.linear = grouped(
            [
                [Layer(n, len(members[n]), ConvShape(w.shape[1], 1), w)]
                for n, w in enumerate(outputs)
            ],
            1,
        )
        self.registered = nn.ModuleList(self.groups)
        # Only clip events need these vectors, so they iterate there and not at every step.
        self.pairs = grouped([[each] for member in members for each in member if each.norm], 1)

    @property
    def groups(self) -> list[Operators]:
        return [*self.peers, *self.loners, *self.linear]

    @torch.no_grad()
    def start(self) -> None:
        for group in self.groups:
            group.set_vectors(torch.randn_like(group.vectors))
            group.iterate(group.matrices(), FIRST_ITERATIONS)

    def advance(self) -> Tensor:
        """One power step of every layer. Returns the weighted penalty, or zero without LOTOS."""
        penalty = self.peers[0].values.new_zeros(())
        for group in self.groups:
            if self.lotos and group in self.peers:
                matrices = group.matrices()
                responses = group.cross_responses(matrices)
                penalty = penalty + _penalty(responses, self.lotos)
                own = responses.detach().diagonal(dim1=1, dim2=3).movedim(-1, 1).flatten(3)
                group.power_step(matrices, own)
            else:
                with torch.no_grad():
                    group.power_step(group.matrices())
        return penalty

    @torch.no_grad()
    def readings(self) -> Tensor:
        """By corresponding layer: the members' mean top value, and mean response to the others."""
        rows = {}
        for group in self.peers:
            norms = _response_norms(group.cross_responses(group.matrices()))[..., 0]
            peers = norms.shape[1]
            own = norms.diagonal(dim1=1, dim2=2).sum(1)
            others = (norms.sum((1, 2)) - own) / (peers - 1)
            for layers, row in zip(
                group.layers, torch.stack([own, others], 1) / peers, strict=True
            ):
                rows[layers[0].depth] = row
        return torch.stack([rows[depth] for depth in sorted(rows)])

    @torch.no_grad()
    def true_norms(self) -> Iterator[tuple[Layer, str, float]]:
        """Each layer alone, then each convolution with its batch norm."""
        maps = [(group, "layer", group.matrices()) for group in self.groups]
        maps += [(group, "pair", group.gains() * group.matrices()) for group in self.pairs]
        for group, kind, matrices in maps:
            for layer, norm in zip(
                group.flat, group.true_norms(matrices).flatten().tolist(), strict=True
            ):
                yield layer, kind, norm


def _response_norms(responses: Tensor) -> Tensor:
    """l x n x m x k."""
    return cast(Tensor, torch.linalg.vector_norm(responses, dim=(2, 5)))


def _penalty(responses: Tensor, lotos: Lotos) -> Tensor:
    excess = (_response_norms(responses) - lotos.mal).relu()
    return (excess * _shares(excess.shape[1], excess.shape[3], lotos.weight, excess.device)).sum()


@cache
def _shares(peers: int, k: int, weight: float, device: torch.device) -> Tensor:
    """n x m x k: a layer's own vectors cost nothing, and later vectors slightly less."""
    by_rank = 1 - 0.01 * torch.arange(k, device=device)
    others = 1 - torch.eye(peers, device=device)
    return others.unsqueeze(-1) * by_rank * (weight / by_rank.sum())
