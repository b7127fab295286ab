"""Trains a LoRA adapter by latent adversarial training."""

from layerwise.experiments.decoders.steps import TrainDecoder
from layerwise.jobs.job import Job
from layerwise.jobs.start import start_device
from layerwise.train.latent import train_decoder


def main(spec: TrainDecoder, job: Job) -> None:
    train_decoder(spec, job, start_device(job))
