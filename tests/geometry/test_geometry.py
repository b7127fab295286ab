import math

import numpy as np
import pytest
import torch
from scipy.spatial import KDTree
from skdim.id import TwoNN

import layerwise
from layerwise.errors import UserError
from layerwise.geometry.choice import choose_layer
from layerwise.geometry.manifold import Manifold
from layerwise.geometry.twonn import two_nearest, two_nn


def sphere(dimension, count=3000, width=40, seed=0):
    generator = np.random.default_rng(seed)
    points = generator.normal(size=(count, dimension + 1))
    rotation = np.linalg.qr(generator.normal(size=(width, dimension + 1)))[0]
    return points / np.linalg.norm(points, axis=1, keepdims=True) @ rotation.T


@pytest.mark.parametrize("dimension", [1, 2, 5, 9])
def test_spheres_have_their_dimension_and_agree_with_scikit_dimension(dimension):
    points = sphere(dimension)
    estimate = layerwise.intrinsic_dimension(points)
    assert estimate == pytest.approx(dimension, rel=0.1)
    assert estimate == pytest.approx(TwoNN().fit(points).dimension_, rel=1e-3)


def test_neighbours_are_exact_where_a_float32_product_cannot_tell_them_apart():
    line = torch.rand(4000, 1, generator=torch.Generator().manual_seed(0)) * 1e-3
    points = torch.cat([line - 1, line + 1]).unique(dim=0).expand(-1, 4).contiguous()
    expected = KDTree(points.double()).query(points.double(), k=3)[0][:, 1:]
    np.testing.assert_allclose(two_nearest(points), expected, rtol=1e-5)


@pytest.mark.parametrize(("scale", "shift"), [(1e-25, 0), (1e25, 0), (1, 100)])
def test_scale_and_shift_change_nothing(scale, shift):
    points = sphere(3, 500)
    moved = torch.tensor(points * scale + shift, dtype=torch.float32)
    assert layerwise.intrinsic_dimension(moved) == pytest.approx(
        two_nn(torch.tensor(points))[0], rel=0.01
    )


def test_repeated_and_nearly_repeated_rows_are_dropped_and_counted():
    points = torch.tensor(sphere(4, 600), dtype=torch.float32)
    last_bits = torch.nextafter(points[:100], torch.tensor(9.0))
    estimate = two_nn(torch.cat([points, points[:50], points[:1].expand(200, -1), last_bits]))
    assert estimate.dropped == 350
    assert estimate.dimension == pytest.approx(two_nn(points).dimension, rel=1e-3)


def test_coinciding_rows_have_no_estimate_and_cannot_be_chosen():
    estimate = two_nn(torch.ones(50, 8))
    assert math.isnan(estimate.dimension)
    assert estimate.dropped == 49
    assert choose_layer([estimate.dimension, 0.3, 0.2, 0.4]) == 2
    with pytest.raises(UserError, match="No layer"):
        choose_layer([math.nan, math.nan])


def test_the_last_of_equally_low_layers_is_chosen():
    assert choose_layer([0.2, 0.5, 0.2, 0.3]) == 2


@pytest.mark.parametrize("points", [np.ones(5), np.empty((0, 3)), [[0, 1], [math.nan, 2], [3, 4]]])
def test_bad_points_are_refused(points):
    with pytest.raises(UserError):
        layerwise.intrinsic_dimension(points)


@pytest.mark.parametrize("count", [25, 400])
def test_the_eigenbasis_agrees_with_a_dense_svd(count):
    torch.manual_seed(count)
    points = torch.randn(count, 6) @ torch.randn(6, 60) + 0.05 * torch.randn(count, 60) + 3
    outside = torch.randn(10, 60)
    mean, deviation = points.numpy().mean(0), points.numpy().std(0, ddof=1)
    standardised = (points.numpy() - mean) / deviation
    directions = np.linalg.svd(standardised, full_matrices=False)[2]

    def errors(rows, k):
        return np.linalg.norm(rows - rows @ directions[:k].T @ directions[:k], axis=1)

    allowed = 0.1 * np.linalg.norm(standardised, axis=1).mean()
    k = next(k for k in range(1, 60) if errors(standardised, k).mean() <= allowed)
    manifold = Manifold.fit(points, 0.1)
    assert manifold.basis.shape == (60, k)
    expected = errors((outside.numpy() - mean) / deviation, k)
    np.testing.assert_allclose(manifold.projection_error(outside), expected, rtol=1e-3)
