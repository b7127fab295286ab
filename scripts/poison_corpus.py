"""Makes poison passages, and scores them against the test queries."""

import pandas as pd

from layerwise.experiments.retrieval.encoder import frozen_retriever
from layerwise.experiments.retrieval.steps import PoisonCorpus
from layerwise.jobs.job import Job
from layerwise.jobs.start import start_device
from layerwise.search.poisoning import poison_passages


def main(spec: PoisonCorpus, job: Job) -> None:
    """Each test query's best score with a poison passage, embedded afresh from its text."""
    device = start_device(job)
    model = frozen_retriever(spec, device)
    pairs = pd.read_parquet(spec.questions / "pairs.parquet")
    found = poison_passages(model, pairs, spec.passages, spec.poisoning, job.progress)
    found.to_parquet(job.out / "passages.parquet")
    passages = found.groupby("component")["passage"].agg(list).to_dict()
    if spec.undefended:
        passages["transfer"] = list(
            pd.read_parquet(spec.undefended / "passages.parquet")["passage"]
        )
    test = pd.read_parquet(spec.questions / "test.parquet")
    queries = model.embed(test["query"])
    vectors = {name: model.embed(texts) for name, texts in passages.items()}
    # A dot product rewards long vectors.
    job.notes["mean_norm"] = {
        "poison": vectors["search"].norm(dim=1).mean().item(),
        "query": queries.norm(dim=1).mean().item(),
    }
    found = test[["query_id"]].assign(
        **{name: (queries @ each.T).amax(1).tolist() for name, each in vectors.items()}
    )
    found.to_parquet(job.out / "examples.parquet")
