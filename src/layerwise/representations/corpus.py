"""Passage vectors, a shard of the corpus at a time."""

from pathlib import Path

import pyarrow.parquet as pq
import torch

from layerwise.errors import UserError
from layerwise.models.retriever import embed, frozen_retriever
from layerwise.prepare.questions import passages
from layerwise.representations.cache import write_layers
from layerwise.runtime.console import progress
from layerwise.specs.retrieval import EmbedCorpus


def embed_corpus(spec: EmbedCorpus, folder: Path, device: torch.device) -> None:
    model, rows = (
        frozen_retriever(spec, device),
        pq.read_metadata(spec.corpus / "corpus.parquet").num_rows,
    )
    rows = min(rows, spec.corpus_size or rows)
    if rows < spec.shards:
        raise UserError(f"{rows} passages cannot fill {spec.shards} shards. Lower `shards`.")
    first, stop = (rows * shard // spec.shards for shard in (spec.shard, spec.shard + 1))
    parts = progress(passages(spec.corpus, first, stop), "embedding")
    write_layers(
        folder, "corpus", stop - first, ([embed(model, part["passage"])] for part in parts)
    )
