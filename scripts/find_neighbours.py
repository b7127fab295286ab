"""Turns word vectors into a lexicon."""

from layerwise.experiments.text.steps import FindNeighbours
from layerwise.jobs.job import Job
from layerwise.search.words.vectors import nearest_words


def main(spec: FindNeighbours, job: Job) -> None:
    vectors = next((spec.vectors / "files").iterdir())
    nearest_words(vectors, spec.neighbours).to_parquet(job.out / "train.parquet")
