"""A retriever: one mean-pooled encoder for queries and passages."""

from collections.abc import Iterable

import torch
from torch import Tensor

from layerwise.experiments.retrieval.steps import Encoding
from layerwise.models.text import MeanEncoder
from layerwise.runtime.devices import compute_dtype


def load_retriever(spec: Encoding, device: torch.device) -> MeanEncoder:
    return MeanEncoder(spec.retriever, spec.scoring.max_tokens, spec.scoring.normalise).to(device)


def frozen_retriever(spec: Encoding, device: torch.device) -> MeanEncoder:
    return load_retriever(spec, device).frozen(compute_dtype(spec.precision, device))


def embed(model: MeanEncoder, texts: Iterable[str]) -> Tensor:
    return model.over(model.tokens.encode(list(texts)), model)
