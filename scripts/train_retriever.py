"""Fine-tunes a retriever with one defence."""

import pandas as pd
import torch

from layerwise.experiments.retrieval.encoder import load_retriever
from layerwise.experiments.retrieval.steps import TrainRetriever
from layerwise.jobs.job import Job
from layerwise.jobs.start import start_device
from layerwise.runtime.precision import compute_dtype
from layerwise.train.retriever import train_retriever


def main(spec: TrainRetriever, job: Job) -> None:
    device = start_device(job)
    torch.manual_seed(spec.seed)
    model = load_retriever(spec, device)
    train_retriever(
        model,
        pd.read_parquet(spec.questions / "pairs.parquet"),
        spec.defence,
        job.progress,
        temperature=spec.scoring.temperature,
        dtype=compute_dtype(spec.precision, device),
        seed=spec.seed,
    )
    model.save(job.out)
