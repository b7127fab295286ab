"""Trains a text classifier with one defence."""

from layerwise.experiments.text.steps import TrainClassifier
from layerwise.experiments.text.training import train_classifier
from layerwise.jobs.job import Job
from layerwise.jobs.start import start_device


def main(spec: TrainClassifier, job: Job) -> None:
    train_classifier(spec, job, start_device(job))
