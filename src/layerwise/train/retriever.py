"""Fine-tuning a retriever with in-batch InfoNCE: plainly, with FreeLB++, or with SMAAT."""

from functools import partial

import pandas as pd
import torch
from torch import Tensor
from torch.nn import functional

from layerwise.models.split import evaluating
from layerwise.models.text import MeanEncoder
from layerwise.models.tokens import padded
from layerwise.runtime.checkpoints import Checkpoints
from layerwise.runtime.precision import full_precision, mixed_precision
from layerwise.settings.retrieval import RetrievalDefence
from layerwise.train.batches import Batches
from layerwise.train.text.fitting import backward, optimise
from layerwise.train.text.freelb import accumulate
from layerwise.train.text.smaat import head_under_attack

VALIDATION_SHARE, MOST_VALIDATION = 0.1, 2000


def info_nce(queries: Tensor, passages: Tensor, temperature: float) -> Tensor:
    """The other passages of the batch are each query's negatives."""
    with full_precision(queries):
        scores = queries.float() @ passages.float().T / temperature
    return functional.cross_entropy(scores, torch.arange(len(scores), device=scores.device))


def train_retriever(
    model: MeanEncoder,
    pairs: pd.DataFrame,
    defence: RetrievalDefence,
    checkpoints: Checkpoints,
    *,
    temperature: float,
    dtype: torch.dtype,
    seed: int,
) -> None:
    """Changes `model` in place. `pairs` has a `query` and its `passage` in each row."""
    held_out = min(int(VALIDATION_SHARE * len(pairs)), MOST_VALIDATION)
    queries, passages = (
        model.tokens.encode(list(pairs[column])) for column in ("query", "passage")
    )
    device = model.device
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

        def loss(inputs: Tensor) -> Tensor:
            with mixed_precision(device, dtype):
                return info_nce(model(*asked), model(inputs, mask), temperature)

        if defence.use == "standard":
            return backward(loss(ids))
        if defence.use == "freelb":
            width = model.embedding.words.embedding_dim
            return accumulate(
                lambda change: loss(model.word_vectors(ids) + change), mask, width, defence
            )
        with mixed_precision(device, dtype):
            states, known = model.trunk(ids, cut, mask), model(*asked)
        harm = partial(info_nce, known.detach(), temperature=temperature)
        attacked = head_under_attack(model, cut, states, mask, harm, defence, dtype)
        return backward(info_nce(known, attacked, temperature))

    if defence.use == "smaat":
        model.freeze_trunk(cut)
    else:
        model.train()
    optimise(
        model,
        checkpoints,
        Batches(len(pairs) - held_out, defence.batch_size, seed),
        defence,
        gradients,
        validate,
    )
