"""FreeLB++ (Li et al., 2021): every ascent step on the word vectors also trains the model."""

import math
from collections.abc import Callable
from typing import cast

import torch
from torch import Tensor

from layerwise.search.gradient import L2, ascend, per_example
from layerwise.settings.defences import FreeLb, WordVectorAscent
from layerwise.train.text.fitting import backward, cross_entropy, fine_tune
from layerwise.train.text.task import Task


def accumulate(
    loss_at: Callable[[Tensor], Tensor], mask: Tensor, width: int, settings: WordVectorAscent
) -> Tensor:
    """Leaves in the model the mean gradient along an unprojected ascent. Returns the mean loss.

    `loss_at` takes the change to the word vectors.
    """
    real = (mask > 0).unsqueeze(-1)
    start = torch.empty(*mask.shape, width, device=mask.device).uniform_(-1, 1) * real
    start *= per_example(settings.start / (real.sum((1, 2)) * width).sqrt(), start)
    losses = []

    def gradient_at(change: Tensor) -> Tensor:
        change = change.detach().requires_grad_()
        losses.append(backward(loss_at(change) / settings.steps))
        return cast(Tensor, change.grad)

    origin = torch.zeros_like(start)
    ascend(
        gradient_at,
        origin,
        L2(math.inf),
        steps=settings.steps,
        step_size=settings.step_size,
        start=start,
    )
    return torch.stack(losses).sum()


def train(settings: FreeLb, task: Task) -> None:
    words = task.model.embedding.words

    def gradients(rows: Tensor) -> Tensor:
        ids, mask, labels = task.train.batch(rows)
        return accumulate(
            lambda change: cross_entropy(task, words(ids) + change, mask, labels),
            mask,
            words.embedding_dim,
            settings,
        )

    fine_tune(task, settings, gradients)
