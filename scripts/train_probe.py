"""Fits a linear classifier on a frozen vision transformer."""

from layerwise.experiments.ensembles.steps import TrainProbe
from layerwise.jobs.job import Job
from layerwise.jobs.start import start_device
from layerwise.train.probe import train_probe


def main(spec: TrainProbe, job: Job) -> None:
    train_probe(spec, job, start_device(job))
