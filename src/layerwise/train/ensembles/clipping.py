"""Clip events: the authors' nudge of each top singular value towards C, or an exact rescaling."""

import torch

from layerwise.train.ensembles.operators import Operators
from layerwise.train.ensembles.spectra import Spectra

DEAD_BAND = 0.05
STEP_SIZE = 0.7
PAIR_STEP_SIZE = 0.02
ITERATIONS = 10
PAIR_ITERATIONS = 30


def clip(spectra: Spectra, bound: float, steps: int) -> None:
    for group in spectra.groups:
        nudge(group, bound, steps, lifts=group not in spectra.linear)


@torch.no_grad()
def clip_exactly(spectra: Spectra, bound: float) -> None:
    def shrinkage(group: Operators, matrices: torch.Tensor) -> torch.Tensor:
        return (bound / group.true_norms(matrices)).clamp_max(1)[..., None, None] - 1

    for group in spectra.groups:
        matrices = group.matrices()
        group.add_to_weights(shrinkage(group, matrices) * matrices)
    for group in spectra.pairs:
        gains = group.gains()
        scales = gains / group.inverse_deviations()
        group.add_to_scales(shrinkage(group, gains * group.matrices()) * scales)


@torch.no_grad()
def nudge_pairs(group: Operators, bound: float) -> None:
    """One gradient step on each convolution and its batch norm's scale, on frozen statistics."""
    matrices, gains = group.matrices(), group.gains()
    group.set_vectors(torch.rand_like(group.vectors))
    group.iterate(gains * matrices, PAIR_ITERATIONS)
    patches = group.patches(group.vectors)
    responses = matrices @ patches
    excess = (1 - bound / group.values[..., None].clamp_min(1e-6)).relu()
    step = -PAIR_STEP_SIZE / group.conv_shape.output_side * excess * gains * responses
    group.add_to_weights(gains * (step @ patches.mT))
    group.add_to_scales((step * responses).sum(-1, keepdim=True) * group.inverse_deviations())


@torch.no_grad()
def nudge(group: Operators, bound: float, steps: int, lifts: bool) -> None:
    """`lifts` also pushes layers up from below the dead band. Masks take the place of branches."""

    def outside_band() -> torch.Tensor:
        top = group.values[..., 0]
        return (top > bound) | ((top <= bound - DEAD_BAND) & lifts)

    matrices = group.matrices()
    treated = outside_band()
    group.iterate(matrices, ITERATIONS)
    treated &= outside_band()

    patches = group.patches(group.vectors[:, :, :1])
    shrink = bound / group.values[..., :1, None].clamp_min(1e-6)
    target = shrink * (matrices @ patches)
    rate = treated[..., None, None] * STEP_SIZE / group.conv_shape.output_side
    change = torch.zeros_like(matrices)
    for _ in range(steps):
        change -= rate * (((matrices + change) @ patches - target) @ patches.mT)
    group.add_to_weights(change)

    # The authors restart from positive noise, which favours spatially smooth vectors.
    group.set_vectors(torch.rand_like(group.vectors))
    group.iterate(matrices + change, ITERATIONS)
