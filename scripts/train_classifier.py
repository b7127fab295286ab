"""Trains a text classifier with one defence."""

from layerwise.runtime.job import Job
from layerwise.runtime.start import start_device
from layerwise.specs.text import TrainClassifier
from layerwise.train.text.run import train_classifier


def main(spec: TrainClassifier, job: Job) -> None:
    train_classifier(spec, job, start_device(job))
