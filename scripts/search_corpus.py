"""Finds each test query's best passages, exactly."""

import pandas as pd

from layerwise.experiments.geometry.cache import stream_layer
from layerwise.experiments.retrieval.encoder import frozen_retriever
from layerwise.experiments.retrieval.steps import SearchCorpus
from layerwise.jobs.job import Job
from layerwise.jobs.start import start_device
from layerwise.search.ranking import best_passages


def main(spec: SearchCorpus, job: Job) -> None:
    device = start_device(job)
    test = pd.read_parquet(spec.questions / "test.parquet")
    queries = frozen_retriever(spec, device).embed(test["query"])
    shards = [stream_layer(shard, "corpus", 0) for shard in spec.shards]
    scores, places = best_passages(queries, shards, spec.depth, job.progress)
    found = test[["query_id"]].assign(scores=scores.tolist(), places=places.tolist())
    found.to_parquet(job.out / "examples.parquet")
