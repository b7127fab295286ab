"""Intrinsic dimension by TwoNN: exact neighbours in torch, the fit by scikit-dimension."""

import math
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import ArrayLike
from skdim.id import TwoNN
from torch import Tensor

from layerwise.errors import UserError
from layerwise.runtime.kernels import dense
from layerwise.runtime.memory import fitted, scaled

SHORTLIST = 8
FEWEST_ROWS = 192
"""In one matrix product. With fewer, reading all the points outweighs the arithmetic."""
LAST_BITS = 64
"""Points that differ by fewer rounding errors than this are one point."""


class Dimension(NamedTuple):
    dimension: float
    """NaN where there is none."""
    dropped: int
    """Repeated points that were left out."""


def intrinsic_dimension(points: ArrayLike | Tensor) -> float:
    """The TwoNN estimate for the rows of `points`, computed on their device.

    Repeated rows count once. The result is NaN if fewer than three distinct rows remain, or if the
    rows lie on a regular grid, where the two nearest neighbours are equally far.
    """
    return two_nn(
        points if isinstance(points, Tensor) else torch.tensor(np.array(points))
    ).dimension


@torch.no_grad()
def two_nn(points: Tensor) -> Dimension:
    if points.dim() != 2 or points.numel() == 0:
        raise UserError(f"Points must form a matrix, one to a row, not {tuple(points.shape)}.")
    points = points.double() if not points.is_floating_point() else points
    points = points if points.dtype == torch.float64 else points.float()
    largest = float(points.abs().amax())
    if not math.isfinite(largest):
        raise UserError("The points hold NaN or infinite values. Drop or mend those rows.")
    # A power of two changes no ratio, and keeps squares from overflowing or vanishing.
    distinct = without_repeats(points / 2.0 ** math.frexp(largest)[1])
    dropped = len(points) - len(distinct)
    if len(distinct) < 3:
        return Dimension(math.nan, dropped)
    distances = fitted(lambda: two_nearest(distinct)).double().cpu().numpy()
    if np.quantile(distances[:, 1] / distances[:, 0].clip(1e-300), 0.85) < 1 + 1e-6:
        return Dimension(math.nan, dropped)
    return Dimension(float(TwoNN(dist=True).fit(distances).dimension_), dropped)


def without_repeats(points: Tensor) -> Tensor:
    """Repeats lie side by side along almost any direction, so a few sorts find them all."""
    tolerance = LAST_BITS * torch.finfo(points.dtype).eps
    generator = torch.Generator().manual_seed(0)
    directions = torch.randn(3, points.shape[1], generator=generator).to(points)
    for direction in directions:
        along, order = (points @ direction).sort()
        reach = tolerance * points.norm(dim=1)[order[1:]]
        suspects = (along.diff() <= reach * direction.norm()).nonzero().squeeze(1)
        gaps = (points[order[suspects + 1]] - points[order[suspects]]).norm(dim=1)
        keep = torch.ones(len(points), dtype=torch.bool, device=points.device)
        keep[order[suspects[gaps <= reach[suspects]] + 1]] = False
        points = points if keep.all() else points[keep]
    return points


def two_nearest(points: Tensor) -> Tensor:
    """Each point's distances to its two nearest neighbours."""
    rows = torch.arange(len(points), device=points.device)
    distances, doubtful = _shortlisted(points, rows, torch.float32)
    if doubtful.any():
        distances[doubtful] = _shortlisted(points, rows[doubtful], torch.float64)[0]
    return distances


def _shortlisted(points: Tensor, rows: Tensor, dtype: torch.dtype) -> tuple[Tensor, Tensor]:
    """A matrix product picks a shortlist, whose distances are then taken from differences.

    Also tells for which rows the product's rounding could have hidden a nearer point.
    """
    centred = (points - points.mean(0)).to(dtype)
    squares = centred.square().sum(1)
    size = min(SHORTLIST, len(points) - 1)
    cells = scaled(2**28, points.device) if points.is_cuda else 2**22
    found, doubts = [], []
    for chunk in rows.split(max(cells // len(points), FEWEST_ROWS)):
        ranks = dense(-2 * centred[chunk], centred, squares)
        ranks.scatter_(1, chunk.unsqueeze(1), torch.inf)
        rough, shortlist = ranks.topk(size, largest=False)
        at_once = max(cells // (size * points.shape[1]), 1)
        parts = zip(shortlist.split(at_once), chunk.split(at_once), strict=True)
        exact = torch.cat([points[near].sub_(points[own, None]).norm(dim=2) for near, own in parts])
        found.append(exact.topk(2, largest=False).values)
        rounding = 32 * torch.finfo(dtype).eps * squares[chunk]
        doubts.append(rough[:, -1] + squares[chunk] - rounding < found[-1][:, 1].square())
    return torch.cat(found), torch.cat(doubts)
