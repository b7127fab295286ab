"""Embeds one shard of a corpus."""

from collections.abc import Iterator

import pyarrow.parquet as pq
from torch import Tensor

from layerwise.data.prepare.questions import PART, passages
from layerwise.errors import UserError
from layerwise.experiments.geometry.cache import write_layers
from layerwise.experiments.retrieval.encoder import frozen_retriever
from layerwise.experiments.retrieval.steps import EmbedCorpus
from layerwise.jobs.job import Job
from layerwise.jobs.start import start_device
from layerwise.runtime.console import progress


def main(spec: EmbedCorpus, job: Job) -> None:
    device = start_device(job)
    model, rows = (
        frozen_retriever(spec, device),
        pq.read_metadata(spec.corpus / "corpus.parquet").num_rows,
    )
    rows = min(rows, spec.corpus_size or rows)
    if rows < spec.shards:
        raise UserError(f"{rows} passages cannot fill {spec.shards} shards. Lower `shards`.")
    first, stop = (rows * shard // spec.shards for shard in (spec.shard, spec.shard + 1))

    def parts_from(row: int) -> Iterator[list[Tensor]]:
        parts = passages(spec.corpus, first + row, stop) if first + row < stop else ()
        for part in progress(parts, "embedding", -((first + row - stop) // PART)):
            yield [model.embed(part["passage"])]

    write_layers(job, "corpus", stop - first, parts_from)
