"""Estimates each layer's intrinsic dimension and manifold."""

from layerwise.geometry.profile import chosen_layer, measure_layers
from layerwise.runtime.job import Job
from layerwise.runtime.start import start_device
from layerwise.specs.text import MeasureGeometry


def main(spec: MeasureGeometry, job: Job) -> None:
    measure_layers(spec.representations, spec.geometry, job, start_device(job))
    job.notes["chosen_layer"] = chosen_layer(job.out)
