"""Splits and decodes labelled images."""

import numpy as np
from safetensors.numpy import save_file

from layerwise.data.prepare.images import decoded, split_images
from layerwise.experiments.ensembles.steps import PrepareImages
from layerwise.jobs.job import Job


def main(spec: PrepareImages, job: Job) -> None:
    splits = split_images(spec.dataset, spec.layout)
    for name, rows in splits.items():
        arrays = {column: rows[column].to_numpy(np.int64) for column in ("label", "row_id")}
        pixels = decoded(rows, name, spec.layout, spec.channels)
        save_file({"pixels": pixels, **arrays}, job.out / f"{name}.safetensors")
    job.notes["rows"] = {name: len(rows) for name, rows in splits.items()}
