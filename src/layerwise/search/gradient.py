"""The one projected-gradient loop, for images and hidden states alike."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

import torch
from torch import Tensor

Gradient = Callable[[Tensor], Tensor]


class Ball(Protocol):
    """A norm supplies the start, the step and the projection. Axis 0 counts examples."""

    @property
    def radius(self) -> float: ...
    def norm(self, change: Tensor) -> Tensor: ...
    def random_point(self, like: Tensor) -> Tensor: ...
    def steepest(self, gradient: Tensor) -> Tensor: ...
    def project(self, change: Tensor) -> Tensor: ...


def per_example(values: Tensor, like: Tensor) -> Tensor:
    return values.view(-1, *[1] * (like.dim() - 1))


@dataclass(frozen=True)
class Linf:
    radius: float

    def norm(self, change: Tensor) -> Tensor:
        return change.flatten(1).abs().amax(1)

    def random_point(self, like: Tensor) -> Tensor:
        return torch.empty_like(like).uniform_(-self.radius, self.radius)

    def steepest(self, gradient: Tensor) -> Tensor:
        return gradient.sign()

    def project(self, change: Tensor) -> Tensor:
        return change.clamp(-self.radius, self.radius)


@dataclass(frozen=True)
class L2:
    radius: float

    def norm(self, change: Tensor) -> Tensor:
        return change.flatten(1).square().sum(1).sqrt()

    def random_point(self, like: Tensor) -> Tensor:
        reach = torch.rand(len(like), device=like.device) ** (1 / math.prod(like.shape[1:]))
        return self.steepest(torch.randn_like(like)) * per_example(self.radius * reach, like)

    def steepest(self, gradient: Tensor) -> Tensor:
        # Rescaled first, because the square of a tiny gradient underflows.
        largest = Linf(0).norm(gradient).clamp_min(torch.finfo(gradient.dtype).tiny)
        gradient = gradient / per_example(largest, gradient)
        return gradient / per_example(self.norm(gradient).clamp_min(1e-12), gradient)

    def project(self, change: Tensor) -> Tensor:
        shrink = (self.radius / self.norm(change).clamp_min(1e-12)).clamp_max(1)
        return change * per_example(shrink, change)


BALLS: dict[str, Callable[[float], Ball]] = {"linf": Linf, "l2": L2}


class Summit(NamedTuple):
    point: Tensor
    zero_gradient: Tensor
    """For each example, whether no step had a direction to follow."""


def ascend(
    gradient_at: Gradient,
    origin: Tensor,
    ball: Ball,
    *,
    steps: int,
    step_size: float,
    start: Tensor | None = None,
    bounds: tuple[float, float] | None = None,
    direction: Gradient | None = None,
) -> Summit:
    """Climbs from `origin + start`. `direction` replaces the ball's steepest step."""
    origin = origin.detach()

    def settle(change: Tensor) -> Tensor:
        point = origin + ball.project(change)
        return point.clamp_(*bounds) if bounds else point

    point = settle(torch.zeros_like(origin) if start is None else start)
    moved = torch.zeros(len(origin), dtype=torch.bool, device=origin.device)
    for _ in range(steps):
        gradient = gradient_at(point).nan_to_num(0)
        moved |= gradient.flatten(1).any(1)
        point = settle(
            (point - origin).add_((direction or ball.steepest)(gradient), alpha=step_size)
        )
    return Summit(point, ~moved)


def gradient_of(loss: Callable[[Tensor], Tensor]) -> Gradient:
    """The gradient of the examples' summed loss. No weight gradient is computed."""

    @torch.enable_grad()
    def gradient_at(point: Tensor) -> Tensor:
        point = point.detach().requires_grad_()
        return torch.autograd.grad(loss(point).sum(), point)[0]

    return gradient_at


def log_odds_of_error(logits: Tensor, labels: Tensor) -> Tensor:
    """Cross-entropy is the softplus of this, so both gradients point the same way.

    Unlike that of cross-entropy, this gradient does not vanish when the softmax saturates.
    """
    own = labels.unsqueeze(1)
    return logits.scatter(1, own, -torch.inf).logsumexp(1) - logits.gather(1, own).squeeze(1)


def adam_direction(decay: float = 0.9, square_decay: float = 0.999) -> Gradient:
    """Adam's step, for one ascent."""
    moments: list[Any] = [0, 0, 0]

    def direction(gradient: Tensor) -> Tensor:
        mean = decay * moments[0] + (1 - decay) * gradient
        square = square_decay * moments[1] + (1 - square_decay) * gradient.square()
        moments[:] = mean, square, steps = mean, square, moments[2] + 1
        unbiased: Tensor = mean / (1 - decay**steps)
        return unbiased / ((square / (1 - square_decay**steps)).sqrt() + 1e-8)  # type: ignore[no-any-return]

    return direction


def default_step(radius: float, steps: int) -> float:
    """Long enough to cross the ball, with some steps to spare."""
    return 2.5 * radius / steps
