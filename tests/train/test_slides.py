"""The slides' proposition and theorem, checked numerically."""

import math

import numpy as np
import pytest
import torch
from scipy.linalg import circulant
from torch import nn
from torch.nn import functional

import layerwise
from layerwise.train.ensembles.operators import ConvShape, Layer, Operators


@pytest.mark.parametrize("seed", range(5))
def test_an_attack_widens_the_gap_in_loss_by_at_most_2_l_r(seed):
    torch.manual_seed(seed)
    models = [nn.Sequential(nn.Linear(10, 16), nn.ReLU(), nn.Linear(16, 3)) for _ in range(2)]
    # Cross-entropy is sqrt(2)-Lipschitz in the logits.
    lipschitz = math.sqrt(2) * max(
        math.prod(torch.linalg.matrix_norm(model[at].weight, 2).item() for at in (0, 2))
        for model in models
    )
    inputs, labels, radius = torch.rand(200, 10), torch.randint(3, (200,)), 0.5
    attacked = layerwise.pgd(models[0], inputs, labels, norm="l2", eps=radius, steps=20)

    def gaps(points):
        first, second = (
            functional.cross_entropy(each(points), labels, reduction="none") for each in models
        )
        return (first - second).abs()

    assert 0 < (gaps(attacked) - gaps(inputs)).max() <= 2 * lipschitz * radius


def excess_over_the_bound(first, second, size):
    """By how much ||A v_p|| exceeds the theorem's bound, for each p."""
    a, b = (circulant(np.pad(each, (0, size - len(each)))) for each in (first, second))
    weights = (nn.Parameter(torch.tensor(each)) for each in (a, b))
    peers = [Layer(member, 0, ConvShape(size, 1), each) for member, each in enumerate(weights)]
    group = Operators([peers], k=size).double()
    group.set_vectors(torch.tensor(np.linalg.svd([a, b])[2])[None])
    # What the LOTOS penalty reads: the first member's response to the second's vectors.
    responses = (
        group.cross_responses(group.matrices())[0, 0, :, 1, :, 0].norm(dim=0).numpy(force=True)
    )
    np.testing.assert_allclose(
        responses, np.linalg.norm(a @ np.linalg.svd(b)[2].T, axis=0), atol=1e-9
    )
    ranks = np.arange(1, size + 1)
    return responses - np.sqrt(
        responses[0] ** 2 + math.pi * (first @ first) * len(first) ** 2 * ranks / size
    )


@pytest.mark.parametrize("seed", range(20))
def test_the_theorem_holds_when_the_second_filters_spectrum_has_one_peak(seed):
    generator = np.random.default_rng(seed)
    side = generator.uniform(0.1, 0.5) * generator.choice([-1, 1])
    assert (
        excess_over_the_bound(generator.normal(size=3), np.array([side, 1, side]), 128).max() <= 0
    )


def test_the_theorem_as_stated_fails_when_that_spectrum_has_two_peaks():
    """The second singular vector then lies at the far peak, not beside the first."""
    assert excess_over_the_bound(np.array([1.0, -1, 0]), np.array([1, 1e-4, 1]), 128)[1] > 1
