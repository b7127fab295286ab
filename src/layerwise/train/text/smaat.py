"""SMAAT, Algorithm 1: adversarial training of the head above a frozen trunk."""

from collections.abc import Callable
from functools import partial

import torch
from torch import Tensor
from torch.nn import functional

from layerwise.errors import required
from layerwise.models.split import SplitModel
from layerwise.runtime.memory import fitted
from layerwise.runtime.precision import mixed_precision
from layerwise.runtime.resume import Loop
from layerwise.search.gradient import Linf, ascend, gradient_of, log_odds_of_error
from layerwise.settings.defences import Ascent, Smaat
from layerwise.train.batches import stop_if_diverged
from layerwise.train.replay import Replayed
from layerwise.train.text.states import trunk_states
from layerwise.train.text.task import Task


def worst_states(loss: Callable[[Tensor], Tensor], states: Tensor, settings: Ascent) -> Tensor:
    """The inner loop."""
    if settings.radius == 0:
        return states
    return ascend(
        gradient_of(loss),
        states,
        Linf(settings.radius),
        steps=settings.steps,
        step_size=settings.step_share * settings.radius / settings.steps,
        start=torch.randn_like(states) * settings.start_share * settings.radius,
    ).point


def head_under_attack(
    model: SplitModel,
    layer: int,
    states: Tensor,
    mask: Tensor | None,
    harm: Callable[[Tensor], Tensor],
    settings: Ascent,
    dtype: torch.dtype,
) -> Tensor:
    """The model's output once its `states` at `layer` have moved so as to raise its `harm`."""

    def head(point: Tensor) -> Tensor:
        with mixed_precision(states.device, dtype):
            return model.head(point, layer, mask)

    return head(worst_states(lambda point: harm(head(point)), states.float(), settings))


def train(settings: Smaat, task: Task) -> None:
    model = task.model.eval()
    layer = settings.layer if isinstance(settings.layer, int) else model.last
    if settings.layer == "auto":
        layer = required(task.chosen_layer, "chosen_layer", "`layer: auto`")
    task.notes["layer"] = layer
    task.size = settings.train_size or task.size
    batches, states_of = trunk_states(task, layer, settings)
    labels, last_loss = task.labels("train"), torch.zeros((), device=model.device)
    adam = partial(torch.optim.Adam, capturable=labels.is_cuda)
    kind = torch.optim.SGD if settings.optimiser == "sgd" else adam
    optimiser = kind(model.freeze_trunk(layer), lr=settings.learning_rate, fused=True)

    def learn(rows: Tensor, _variant: int) -> None:
        states, mask = states_of(rows)
        harm = partial(log_odds_of_error, labels=labels[rows])
        logits = head_under_attack(model, layer, states, mask, harm, settings, task.dtype)
        loss = functional.cross_entropy(logits, labels[rows])
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        last_loss.copy_(loss.detach())

    replayed, loop = (
        Replayed(learn, settings.batch_size),
        Loop(task.checkpoints, "smaat", [model], [optimiser]),
    )
    for step in loop.steps(settings.epochs * batches.per_epoch):
        fitted(partial(replayed, batches.at(step), 0))
        if batches.ends_epoch(step):
            stop_if_diverged(last_loss, step)
