"""Trains an ensemble of image classifiers."""

from layerwise.experiments.ensembles.steps import TrainEnsemble
from layerwise.jobs.job import Job
from layerwise.jobs.start import start_device
from layerwise.train.ensembles.trainer import train_ensemble


def main(spec: TrainEnsemble, job: Job) -> None:
    train_ensemble(spec, job, start_device(job))
