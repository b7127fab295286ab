"""Projected gradient descent on pixels in [0, 1]."""

import math
from collections.abc import Callable
from typing import Literal

import torch
from torch import Tensor, nn

from layerwise.errors import UserError, require_known
from layerwise.models.images import image_batches, scores_of
from layerwise.models.split import evaluating
from layerwise.search.gradient import (
    BALLS,
    Ball,
    Gradient,
    Summit,
    ascend,
    default_step,
    gradient_of,
    log_odds_of_error,
)

CPU_BATCH_VALUES = 150_000
"""Larger batches fall out of a CPU's cache."""
LOGIT_SPREAD = 4.0
"""The standard deviation that logits are rescaled to: about that of a trained classifier."""


def pgd(
    model: nn.Module,
    images: Tensor,
    labels: Tensor,
    *,
    norm: Literal["linf", "l2"] = "linf",
    eps: float,
    steps: int,
    step_size: float | None = None,
    random_start: bool = True,
) -> Tensor:
    """Untargeted adversarial images within `eps` of `images`.

    Pixels lie in [0, 1], `eps` is in pixel units, and `model` normalises inside and returns logits.
    Their scale does not matter. The model is run in eval mode and left as it was found.
    `step_size` defaults to `2.5 * eps / steps`.
    """
    require_known("norm", norm, BALLS)
    if not (0 <= eps < math.inf and steps >= 1 and (step_size is None or step_size > 0)):
        raise UserError("`eps` must be finite and at least 0, `steps` and `step_size` above 0.")
    if norm == "linf" and eps > 1:
        raise UserError(f"eps={eps} is wider than the pixel range [0, 1]. Did you mean {eps}/255?")
    if labels.shape != images.shape[:1]:
        raise UserError(f"{len(images)} images need as many labels, not {tuple(labels.shape)}.")
    if len(images) == 0:
        return images.clone()
    with torch.inference_mode(False):
        images, labels = images.clone(), labels.to(images.device, torch.long, copy=True)
        ball = BALLS[norm](eps)
        size = CPU_BATCH_VALUES // images[0].numel() + 1 if images.is_cpu else len(images)
        batches = zip(images.split(size), labels.split(size), strict=True)
        return torch.cat(
            [
                climb_pixels(model, *each, ball, steps, step_size, random_start).point
                for each in batches
            ]
        )


def pixel_gradient(model: nn.Module, loss: Callable[..., Tensor], *others: Tensor) -> Gradient:
    """Of `loss(images, *others)`, a batch at a time. The ascent itself sees all the images."""

    def of_batch(point: Tensor, *batch: Tensor) -> Tensor:
        return gradient_of(lambda moved: loss(moved, *batch))(point)

    return lambda point: torch.cat(image_batches(model, of_batch, point, *others))


def climb_pixels(
    model: nn.Module,
    images: Tensor,
    labels: Tensor,
    ball: Ball,
    steps: int,
    step_size: float | None = None,
    random_start: bool = True,
    towards: bool = False,
) -> Summit:
    """Moves the images away from `labels`, or `towards` them."""
    if not images.is_floating_point() or not bool(((images >= 0) & (images <= 1)).all()):
        raise UserError(
            f"Pixels must be floats in [0, 1], but these are {images.dtype} from "
            f"{images.min():.3g} to {images.max():.3g}. Pass the images before normalisation, "
            "and normalise inside the model."
        )
    with evaluating(model):
        with torch.no_grad():
            clean = scores_of(model, images).float()
        if clean.dim() != 2 or not 0 <= labels.min() <= labels.max() < clean.shape[1]:
            raise UserError(f"The labels do not fit logits of shape {tuple(clean.shape)}.")
        spread = clean.std(1, keepdim=True)
        scale = torch.where(spread > 0, LOGIT_SPREAD / spread, 1)

        def loss(point: Tensor, labels: Tensor, scale: Tensor) -> Tensor:
            error = log_odds_of_error(model(point).float() * scale, labels)
            return -error if towards else error

        return ascend(
            pixel_gradient(model, loss, labels, scale),
            images,
            ball,
            steps=steps,
            step_size=step_size or default_step(ball.radius, steps),
            start=ball.random_point(images) if random_start else None,
            bounds=(0, 1),
        )
