"""Fine-tuning a retriever with in-batch InfoNCE: plainly, with FreeLB++, or with SMAAT."""

from collections.abc import Callable

import pandas as pd
import torch
from torch import Tensor
from torch.nn import functional

from layerwise.experiments.retrieval.steps import TrainRetriever
from layerwise.jobs.job import Job
from layerwise.models.retriever import load_retriever
from layerwise.models.split import evaluating
from layerwise.models.tokens import padded
from layerwise.runtime.devices import compute_dtype, full_precision, mixed_precision
from layerwise.train.batches import Batches
from layerwise.train.text.fitting import backward, optimise
from layerwise.train.text.freelb import accumulate
from layerwise.train.text.smaat import worst_states

VALIDATION_SHARE, MOST_VALIDATION = 0.1, 2000


def info_nce(queries: Tensor, passages: Tensor, temperature: float) -> Tensor:
    """The other passages of the batch are each query's negatives."""
    with full_precision(queries):
        scores = queries.float() @ passages.float().T / temperature
    return functional.cross_entropy(scores, torch.arange(len(scores), device=scores.device))


def train_retriever(spec: TrainRetriever, job: Job, device: torch.device) -> None:
    torch.manual_seed(spec.seed)
    model, defence = load_retriever(spec, device), spec.defence
    pairs = pd.read_parquet(spec.questions / "pairs.parquet")
    held_out = min(int(VALIDATION_SHARE * len(pairs)), MOST_VALIDATION)
    queries, passages = (
        model.tokens.encode(list(pairs[column])) for column in ("query", "passage")
    )
    dtype, temperature = compute_dtype(spec.precision, device), spec.scoring.temperature
    # SMAAT perturbs what enters the last block; the stage after that block is the mean.
    cut = model.last - 2

    def validate() -> Tensor:
        with evaluating(model):
            vectors = [model.over(each[:held_out], model) for each in (queries, passages)]
        return -info_nce(vectors[0], vectors[1], temperature).cpu()

    def gradients(rows: Tensor) -> Tensor:
        asked, (ids, mask) = (
            padded([each[held_out + row] for row in rows.tolist()], device)
            for each in (queries, passages)
        )

        def loss(embed_passages: Callable[[], Tensor], known: Tensor | None = None) -> Tensor:
            with mixed_precision(device, dtype):
                return info_nce(
                    model(*asked) if known is None else known, embed_passages(), temperature
                )

        if defence.use == "standard":
            return backward(loss(lambda: model(ids, mask)))
        if defence.use == "freelb":
            width = model.embedding.words.embedding_dim
            return accumulate(
                lambda change: loss(lambda: model(model.word_vectors(ids) + change, mask)),
                mask,
                width,
                defence,
            )
        with mixed_precision(device, dtype):
            states, known = model.trunk(ids, cut, mask).float(), model(*asked)
        worst = worst_states(
            lambda point: loss(lambda: model.head(point, cut, mask), known.detach()),
            states,
            defence,
        )
        return backward(loss(lambda: model.head(worst, cut, mask), known))

    if defence.use == "smaat":
        model.freeze_trunk(cut)
    else:
        model.train()
    optimise(
        model,
        job,
        Batches(len(pairs) - held_out, defence.batch_size, spec.seed),
        defence,
        gradients,
        validate,
    )
    model.save(job.out)
