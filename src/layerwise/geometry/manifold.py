"""A layer's manifold as the leading eigenvectors of its standardised vectors (eq. 2 and 3)."""

from dataclasses import dataclass
from typing import Self

import torch
from torch import Tensor


@dataclass(frozen=True)
class Manifold:
    mean: Tensor
    deviation: Tensor
    basis: Tensor
    """Width x k."""

    @classmethod
    def fit(cls, points: Tensor, residual: float) -> Self:
        """Takes the smallest basis whose mean residual is at most `residual` x the mean norm."""
        mean, deviation = points.mean(0), points.std(0)
        # A feature that hardly varies, such as a dead ReLU's, must not be blown up.
        deviation = deviation.clamp_min(1e-3 * deviation.mean())
        standardised = (points - mean) / deviation
        vectors = _eigenvectors(standardised)
        squares = standardised.square().sum(1, keepdim=True)
        left = (squares - (standardised @ vectors).square().cumsum(1)).clamp_min(0).sqrt().mean(0)
        size = 1 + int((left > residual * squares.sqrt().mean()).sum())
        return cls(mean, deviation, vectors[:, :size].contiguous())

    def projection_error(self, points: Tensor) -> Tensor:
        standardised = (points - self.mean) / self.deviation
        error: Tensor = (standardised - standardised @ self.basis @ self.basis.T).norm(dim=1)
        return error


def _eigenvectors(points: Tensor) -> Tensor:
    """Of the covariance, by falling eigenvalue, through the smaller of the two Gram matrices."""
    wide = points.shape[1] > len(points)
    gram = points @ points.T if wide else points.T @ points
    values, vectors = torch.linalg.eigh(gram.double())
    vectors = vectors[:, values > 1e-6 * values[-1]].flip(1).to(points.dtype)
    return torch.nn.functional.normalize(points.T @ vectors, dim=0) if wide else vectors
