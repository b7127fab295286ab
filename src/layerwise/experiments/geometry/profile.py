"""Geometry layer by layer, and the choice of SMAAT's layer."""

import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from layerwise.errors import UserError
from layerwise.experiments.geometry.cache import read_layer
from layerwise.geometry.manifold import Manifold
from layerwise.geometry.twonn import two_nn
from layerwise.jobs.job import Job
from layerwise.jobs.records import notes_of
from layerwise.runtime.parts import in_parts, keep
from layerwise.settings.text import Geometry

LAYERS = "layers.parquet"


def measure_layers(cache: Path, settings: Geometry, job: Job, device: torch.device) -> None:
    """Writes each layer's manifold, and a table with a row for each layer."""

    def points(split: str, layer: int) -> Tensor:
        rows = np.load(cache / split / "distinct.npy")[: settings.points]
        return torch.from_numpy(read_layer(cache, split, layer)[rows]).to(device)

    def measure(layer: int) -> pd.DataFrame:
        train = points("train", layer)
        dimension, dropped = two_nn(train)
        row = {"layer": layer, "width": train.shape[1], "points": len(train), "dropped": dropped}
        if not math.isnan(dimension):
            manifold = Manifold.fit(train, settings.residual)
            manifold.save(job.checkpoints, layer)
            held_out = manifold.projection_error(points("validation", layer))
            threshold = float(held_out.quantile(settings.quantile))
            row |= {"basis": manifold.basis.shape[1], "threshold": threshold}  # type: ignore[dict-item]
        return pd.DataFrame([{**row, "id": dimension, "normalised_id": dimension / train.shape[1]}])

    table = in_parts(job, "geometry", range(notes_of(cache)["train"]["layers"]), measure)
    table.to_parquet(job.out / LAYERS)
    for file in job.checkpoints.glob("layer-*"):
        keep(job, file)


def choose_layer(normalised_ids: Sequence[float]) -> int:
    """Eq. 7: the last layer whose ID no earlier layer undercuts. NaN is passed over."""
    ids = np.array(normalised_ids)
    if np.isnan(ids).all():
        raise UserError("No layer has an intrinsic dimension: the examples all look the same.")
    return int(np.flatnonzero(ids == np.nanmin(ids))[-1])


def chosen_layer(geometry: Path) -> int:
    return choose_layer(pd.read_parquet(geometry / LAYERS)["normalised_id"].tolist())


def project(geometry: Path, vectors: Sequence[Tensor], examples: pd.DataFrame) -> pd.DataFrame:
    """`examples` once for each layer that has a manifold, with their distance from it."""
    frames = []
    for layer in pd.read_parquet(geometry / LAYERS).dropna(subset="id").itertuples():
        points = vectors[layer.layer]
        error = Manifold.load(geometry, layer.layer, points.device).projection_error(points)
        errors = error.cpu().numpy()
        frames.append(
            examples.assign(layer=layer.layer, error=errors, off_manifold=errors > layer.threshold)
        )
    return pd.concat(frames, ignore_index=True)
