"""Trains a LoRA adapter by latent adversarial training."""

import pandas as pd
import torch

from layerwise.experiments.decoders.steps import TrainDecoder
from layerwise.jobs.job import Job
from layerwise.jobs.start import start_device
from layerwise.models.decoder import ChatDecoder
from layerwise.train.latent import train_adapter


def main(spec: TrainDecoder, job: Job) -> None:
    device = start_device(job)
    torch.manual_seed(spec.seed)
    model = ChatDecoder(spec.decoder, device)
    refusals, benign = (
        pd.read_parquet(each / "prompts.parquet") for each in (spec.refusals, spec.benign)
    )
    adapted = train_adapter(model, refusals, benign, spec.training, job.progress, spec.seed)
    adapted.save_pretrained(job.out, save_embedding_layers=False)
