"""The files of a measured geometry: a table of the layers, and each one's manifold."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd
from safetensors.torch import load_file
from torch import Tensor

from layerwise.geometry.choice import choose_layer
from layerwise.geometry.manifold import Manifold

LAYERS = "layers.parquet"


def manifold_file(folder: Path, layer: int) -> Path:
    return folder / f"layer-{layer}.safetensors"


def chosen_layer(geometry: Path) -> int:
    return choose_layer(pd.read_parquet(geometry / LAYERS)["normalised_id"].tolist())


def project(geometry: Path, vectors: Sequence[Tensor], examples: pd.DataFrame) -> pd.DataFrame:
    """`examples` once for each layer that has a manifold, with their distance from it."""
    frames = []
    for layer in pd.read_parquet(geometry / LAYERS).dropna(subset="id").itertuples():
        points = vectors[layer.layer]
        manifold = Manifold(**load_file(manifold_file(geometry, layer.layer), str(points.device)))
        errors = manifold.projection_error(points).cpu().numpy()
        frames.append(
            examples.assign(layer=layer.layer, error=errors, off_manifold=errors > layer.threshold)
        )
    return pd.concat(frames, ignore_index=True)
