"""Attacking images under either protocol, and judging what comes back."""

import pandas as pd
import torch
from torch import Tensor, nn
from torch.nn import functional

from layerwise.errors import UserError
from layerwise.models.cnns import Standardise
from layerwise.models.images import scores_of
from layerwise.runtime.devices import judging
from layerwise.search.gradient import BALLS, Ascent, ascend
from layerwise.search.images import climb_pixels, pixel_gradient
from layerwise.settings.attacks import ImageAttack

ROUNDING = 1e-5


def craft(
    model: nn.Module, standardise: Standardise, images: Tensor, labels: Tensor, attack: ImageAttack
) -> Ascent:
    """Adversarial pixels. For a targeted attack, `labels` are the classes that it aims at."""
    ball = BALLS[attack.norm](attack.eps)
    if attack.protocol == "audited":
        return climb_pixels(
            model, images, labels, ball, attack.steps, attack.step_size, towards=attack.targeted
        )

    def loss(point: Tensor, labels: Tensor) -> Tensor:
        error = functional.cross_entropy(model(standardise.undo(point)), labels)
        return -error if attack.targeted else error

    origin = standardise(images)
    # The authors' flaw: these bounds belong to pixels, not to standardised values.
    ascent = ascend(
        pixel_gradient(model, loss, labels),
        origin,
        ball,
        steps=attack.steps,
        step_size=attack.step_size or 2.5 * attack.eps / attack.steps,
        start=ball.random_point(origin),
        bounds=(0, 1),
    )
    return ascent._replace(point=standardise.undo(ascent.point))


def checked_distance(images: Tensor, adversarial: Tensor, attack: ImageAttack) -> Tensor:
    """The true distances in pixel units. An audited attack must have kept to its budget."""
    distance = BALLS[attack.norm](attack.eps).norm(adversarial.float() - images)
    within = (distance <= attack.eps * (1 + ROUNDING) + ROUNDING).all()
    valid = ((adversarial >= 0) & (adversarial <= 1)).all()
    if attack.protocol == "audited" and not (within and valid):
        raise UserError(
            f"The attack left its ball of radius {attack.eps} or the range [0, 1] "
            f"(distance {distance.max():.4g}). Mend the attack."
        )
    return distance


def wrong_classes(labels: Tensor, classes: int) -> Tensor:
    return (labels + torch.randint_like(labels, 1, classes)) % classes


def frame_of(columns: dict[str, Tensor]) -> pd.DataFrame:
    return pd.DataFrame({name: values.cpu().numpy() for name, values in columns.items()})


def predictions(model: nn.Module, images: Tensor) -> Tensor:
    with judging():
        return scores_of(model, images).argmax(1)


def is_right(model: nn.Module, images: Tensor, labels: Tensor) -> Tensor:
    return predictions(model, images) == labels
