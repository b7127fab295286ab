"""Fits a linear classifier on a frozen vision transformer."""

from layerwise.runtime.job import Job
from layerwise.runtime.start import start_device
from layerwise.specs.images import TrainProbe
from layerwise.train.probe import train_probe


def main(spec: TrainProbe, job: Job) -> None:
    train_probe(spec, job, start_device(job))
