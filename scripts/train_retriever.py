"""Fine-tunes a retriever with one defence."""

from layerwise.experiments.retrieval.steps import TrainRetriever
from layerwise.jobs.job import Job
from layerwise.jobs.start import start_device
from layerwise.train.retriever import train_retriever


def main(spec: TrainRetriever, job: Job) -> None:
    train_retriever(spec, job, start_device(job))
