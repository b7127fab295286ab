"""Estimates each layer's intrinsic dimension and manifold."""

from layerwise.experiments.geometry.profile import chosen_layer, measure_layers
from layerwise.experiments.text.steps import MeasureGeometry
from layerwise.jobs.job import Job
from layerwise.jobs.start import start_device


def main(spec: MeasureGeometry, job: Job) -> None:
    measure_layers(spec.representations, spec.geometry, job, start_device(job))
    job.notes["chosen_layer"] = chosen_layer(job.out)
