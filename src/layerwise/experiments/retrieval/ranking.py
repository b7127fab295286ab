"""Exact search that streams over the corpus, so that memory does not grow with it."""

from pathlib import Path

import pandas as pd
import torch
from torch import Tensor

from layerwise.experiments.geometry.cache import stream_layer
from layerwise.experiments.retrieval.steps import SearchCorpus
from layerwise.jobs.job import Job
from layerwise.models.retriever import embed, frozen_retriever
from layerwise.runtime.console import progress
from layerwise.runtime.devices import dense
from layerwise.runtime.snapshots import Snapshot, State

PART = 16_384


@torch.no_grad()
def best_passages(
    queries: Tensor, shards: list[Path], depth: int, job: Job
) -> tuple[Tensor, Tensor]:
    """Each query's best scores, and those passages' places in the corpus."""
    snapshot, nothing = Snapshot(job, "searching"), queries.new_empty(len(queries), 0)
    saved = snapshot.restore() or {
        "scores": nothing,
        "places": nothing.long(),
        "seen": torch.tensor(0),
    }
    scores, places = (saved[name].to(queries.device) for name in ("scores", "places"))
    seen = int(saved["seen"])

    def state() -> State:
        return {"scores": scores, "places": places, "seen": torch.tensor(seen)}

    for shard in progress(shards[snapshot.steps :], "searching"):
        for part in stream_layer(shard, "corpus", 0, PART):
            new = dense(queries, torch.from_numpy(part).to(queries.device), None).topk(
                min(depth, len(part))
            )
            scores, kept = torch.cat([scores, new.values], 1).topk(min(depth, seen + len(part)))
            places = torch.cat([places, seen + new.indices], 1).gather(1, kept)
            seen += len(part)
        snapshot.step_done(state)
    return scores, places


def search_corpus(spec: SearchCorpus, job: Job, device: torch.device) -> pd.DataFrame:
    test = pd.read_parquet(spec.questions / "test.parquet")
    queries = embed(frozen_retriever(spec, device), test["query"])
    scores, places = best_passages(queries, spec.shards, spec.depth, job)
    return test[["query_id"]].assign(scores=scores.tolist(), places=places.tolist())
