"""Trains an ensemble of image classifiers."""

from layerwise.runtime.job import Job
from layerwise.runtime.start import start_device
from layerwise.specs.images import TrainEnsemble
from layerwise.train.ensembles.trainer import train_ensemble


def main(spec: TrainEnsemble, job: Job) -> None:
    train_ensemble(spec, job, start_device(job))
