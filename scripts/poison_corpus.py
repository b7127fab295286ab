"""Makes poison passages, and scores them against the test queries."""

from layerwise.attack.poisoning import poison_corpus
from layerwise.runtime.job import Job
from layerwise.runtime.start import start_device
from layerwise.specs.retrieval import PoisonCorpus


def main(spec: PoisonCorpus, job: Job) -> None:
    poison_corpus(spec, job, start_device(job)).to_parquet(job.out / "examples.parquet")
