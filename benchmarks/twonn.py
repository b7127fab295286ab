"""TwoNN beside scikit-dimension. The ceiling is one product of all points with all."""

from collections.abc import Iterator
from functools import partial

import torch
from skdim.id import TwoNN

from benchmarks.studies import Bench
from benchmarks.timing import DEVICE, Row, timed
from layerwise import intrinsic_dimension
from layerwise.runtime.kernels import dense


def rows(_bench: Bench) -> Iterator[Row]:
    torch.manual_seed(0)
    for count in (2_000, 20_000):
        points = (torch.randn(count, 12) @ torch.randn(12, 768)).tanh()
        repeats = 5 if count < 10_000 else 1
        ours = timed(partial(intrinsic_dimension, on_device := points.to(DEVICE)), repeats)
        with torch.no_grad():
            product = timed(partial(dense, on_device[:200], on_device, None), 5).seconds
        peer = timed(partial(TwoNN().fit, points.numpy()), repeats)
        name, ceiling = f"twonn {count} x 768", product * count / 200
        yield Row(name, ours, "scikit-dimension", peer.seconds, ceiling)
