"""Finds each test query's best passages, exactly."""

from layerwise.experiments.retrieval.ranking import search_corpus
from layerwise.experiments.retrieval.steps import SearchCorpus
from layerwise.jobs.job import Job
from layerwise.jobs.start import start_device


def main(spec: SearchCorpus, job: Job) -> None:
    search_corpus(spec, job, start_device(job)).to_parquet(job.out / "examples.parquet")
