"""Estimates each layer's intrinsic dimension and manifold."""

import math

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from layerwise.experiments.geometry.cache import read_layer
from layerwise.experiments.geometry.profile import LAYERS, chosen_layer, manifold_file
from layerwise.experiments.text.steps import MeasureGeometry
from layerwise.geometry.manifold import Manifold
from layerwise.geometry.twonn import two_nn
from layerwise.jobs.job import Job
from layerwise.jobs.records import notes_of
from layerwise.jobs.start import start_device
from layerwise.runtime.parts import in_parts
from layerwise.runtime.snapshots import save_state


def main(spec: MeasureGeometry, job: Job) -> None:
    device, cache, settings = start_device(job), spec.representations, spec.geometry

    def points(split: str, layer: int) -> Tensor:
        rows = np.load(cache / split / "distinct.npy")[: settings.points]
        return torch.from_numpy(read_layer(cache, split, layer)[rows]).to(device)

    def measure(layer: int) -> pd.DataFrame:
        train = points("train", layer)
        dimension, dropped = two_nn(train)
        row = {"layer": layer, "width": train.shape[1], "points": len(train), "dropped": dropped}
        if not math.isnan(dimension):
            manifold = Manifold.fit(train, settings.residual)
            with job.progress.saving(manifold_file(job.checkpoints, layer)) as partial:
                save_state(vars(manifold), partial)
            held_out = manifold.projection_error(points("validation", layer))
            threshold = float(held_out.quantile(settings.quantile))
            row |= {"basis": manifold.basis.shape[1], "threshold": threshold}  # type: ignore[dict-item]
        return pd.DataFrame([{**row, "id": dimension, "normalised_id": dimension / train.shape[1]}])

    table = in_parts(job.progress, "geometry", range(notes_of(cache)["train"]["layers"]), measure)
    table.to_parquet(job.out / LAYERS)
    for file in job.checkpoints.glob("layer-*"):
        job.keep(file)
    job.notes["chosen_layer"] = chosen_layer(job.out)
