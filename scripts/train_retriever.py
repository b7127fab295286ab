"""Fine-tunes a retriever with one defence."""

from layerwise.runtime.job import Job
from layerwise.runtime.start import start_device
from layerwise.specs.retrieval import TrainRetriever
from layerwise.train.retriever import train_retriever


def main(spec: TrainRetriever, job: Job) -> None:
    train_retriever(spec, job, start_device(job))
