"""Trains a LoRA adapter by latent adversarial training."""

from layerwise.runtime.job import Job
from layerwise.runtime.start import start_device
from layerwise.specs.decoders import TrainDecoder
from layerwise.train.latent import train_decoder


def main(spec: TrainDecoder, job: Job) -> None:
    train_decoder(spec, job, start_device(job))
