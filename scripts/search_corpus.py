"""Finds each test query's best passages, exactly."""

from layerwise.attack.ranking import search_corpus
from layerwise.runtime.job import Job
from layerwise.runtime.start import start_device
from layerwise.specs.retrieval import SearchCorpus


def main(spec: SearchCorpus, job: Job) -> None:
    search_corpus(spec, job, start_device(job)).to_parquet(job.out / "examples.parquet")
