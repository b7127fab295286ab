"""Fine-tuning all weights. Defences differ only in how they get a batch's gradients."""

import math
from collections.abc import Callable
from functools import partial

import torch
from torch import Tensor, nn
from torch.nn import functional

from layerwise.runtime.checkpoints import Checkpoints
from layerwise.runtime.memory import fitted
from layerwise.runtime.precision import mixed_precision
from layerwise.runtime.resume import Loop
from layerwise.settings.defences import Schedule
from layerwise.train.batches import Batches, stop_if_diverged
from layerwise.train.text.task import Task

Backward = Callable[[Tensor], Tensor]
"""From training rows: leaves gradients in the model, returns the loss."""


def cross_entropy(task: Task, tokens: Tensor, mask: Tensor, labels: Tensor) -> Tensor:
    with mixed_precision(task.model.device, task.dtype):
        return functional.cross_entropy(task.model(tokens, mask), labels)


def backward(loss: Tensor) -> Tensor:
    loss.backward()
    return loss.detach()


def fine_tune(task: Task, schedule: Schedule, gradients: Backward) -> None:
    def accuracy() -> Tensor:
        return (task.predict(task.validation) == task.validation.labels).float().mean().cpu()

    batches = task.train.batches(schedule.batch_size, task.seed)
    optimise(
        task.model.requires_grad_(True).train(),
        task.checkpoints,
        batches,
        schedule,
        gradients,
        accuracy,
    )


def optimise(
    model: nn.Module,
    checkpoints: Checkpoints,
    batches: Batches,
    schedule: Schedule,
    gradients: Backward,
    validate: Callable[[], Tensor] | None = None,
    before_epoch: Callable[[int], None] | None = None,
) -> None:
    """Trains the weights that need a gradient, and keeps the epoch that `validate` rates best."""
    trained = [parameter for parameter in model.parameters() if parameter.requires_grad]
    optimiser = torch.optim.AdamW(trained, weight_decay=schedule.weight_decay, fused=True)
    total = schedule.epochs * batches.per_epoch
    loop = Loop(checkpoints, "fine-tuning", [model], [optimiser])

    def fresh_gradients(rows: Tensor) -> Tensor:
        optimiser.zero_grad()
        return gradients(rows)

    epoch = -1
    for step in loop.steps(total):
        if before_epoch and epoch != (epoch := step // batches.per_epoch):
            before_epoch(epoch)
        optimiser.param_groups[0]["lr"] = schedule.learning_rate * _rate(step, total, schedule)
        loss = fitted(partial(fresh_gradients, batches.at(step)))
        torch.nn.utils.clip_grad_norm_(trained, 1)
        optimiser.step()
        if step % 50 == 0 or batches.ends_epoch(step):
            stop_if_diverged(loss, step)
        chooses = batches.ends_epoch(step) and schedule.epochs > 1
        if chooses and validate and (rating := validate()) > loop.kept.get("rating", -torch.inf):
            weights = {
                name: value.to("cpu", copy=True) for name, value in model.state_dict().items()
            }
            loop.kept |= {"rating": rating, **weights}
    if loop.kept.pop("rating", None) is not None:
        model.load_state_dict(loop.kept)
    model.eval()


def _rate(step: int, total: int, schedule: Schedule) -> float:
    done = step / total
    falling = 1 - done if schedule.decay == "linear" else (1 + math.cos(math.pi * done)) / 2
    return min((step + 1) / (schedule.warm_up * total + 1), falling)
