"""Makes poison passages, and scores them against the test queries."""

from layerwise.experiments.retrieval.poisoning import poison_corpus
from layerwise.experiments.retrieval.steps import PoisonCorpus
from layerwise.jobs.job import Job
from layerwise.jobs.start import start_device


def main(spec: PoisonCorpus, job: Job) -> None:
    poison_corpus(spec, job, start_device(job)).to_parquet(job.out / "examples.parquet")
