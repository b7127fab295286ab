"""From a step's files to the training step of an ensemble."""

import torch

from layerwise.experiments.ensembles.files import read_images, read_weights
from layerwise.experiments.ensembles.steps import TrainEnsemble
from layerwise.train.ensembles.step import EnsembleStep


def start_training(spec: TrainEnsemble, device: torch.device) -> EnsembleStep:
    return EnsembleStep(
        read_images(spec.images, "train", device),
        spec.pixels,
        spec.augmentation,
        spec.recipe,
        spec.method,
        seed=spec.seed,
        precision=spec.precision,
        start=read_weights(spec.start) if spec.start else None,
    )
