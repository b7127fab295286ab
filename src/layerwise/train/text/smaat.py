"""SMAAT, Algorithm 1: adversarial training of the head above a frozen trunk."""

from collections.abc import Callable
from functools import partial

import torch
from torch import Tensor
from torch.nn import functional

from layerwise.experiments.geometry.profile import chosen_layer
from layerwise.runtime.devices import mixed_precision
from layerwise.runtime.memory import fitted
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


def train(settings: Smaat, task: Task) -> None:
    model = task.model.eval()
    layer = settings.layer if isinstance(settings.layer, int) else model.last
    if task.spec.geometry:
        layer = chosen_layer(task.spec.geometry)
    task.job.notes["layer"] = layer
    task.size = settings.train_size or task.size
    batches, states_of = trunk_states(task, layer, settings)
    labels, last_loss = task.labels("train"), torch.zeros((), device=model.device)
    adam = partial(torch.optim.Adam, capturable=labels.is_cuda)
    kind = torch.optim.SGD if settings.optimiser == "sgd" else adam
    optimiser = kind(model.freeze_trunk(layer), lr=settings.learning_rate, fused=True)

    def learn(rows: Tensor, _variant: int) -> None:
        states, mask = states_of(rows)

        def head(point: Tensor) -> Tensor:
            with mixed_precision(model.device, task.dtype):
                return model.head(point, layer, mask)

        worst = worst_states(
            lambda point: log_odds_of_error(head(point), labels[rows]), states.float(), settings
        )
        loss = functional.cross_entropy(head(worst), labels[rows])
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        last_loss.copy_(loss.detach())

    replayed, loop = (
        Replayed(learn, settings.batch_size),
        Loop(task.job, "smaat", [model], [optimiser]),
    )
    for step in loop.steps(settings.epochs * batches.per_epoch):
        fitted(partial(replayed, batches.at(step), 0))
        if batches.ends_epoch(step):
            stop_if_diverged(last_loss, step)
