"""The retriever that a step names."""

import torch

from layerwise.experiments.retrieval.steps import Encoding
from layerwise.models.text import MeanEncoder
from layerwise.runtime.precision import compute_dtype


def load_retriever(spec: Encoding, device: torch.device) -> MeanEncoder:
    return MeanEncoder(spec.retriever, spec.scoring.max_tokens, spec.scoring.normalise).to(device)


def frozen_retriever(spec: Encoding, device: torch.device) -> MeanEncoder:
    return load_retriever(spec, device).frozen(compute_dtype(spec.precision, device))
