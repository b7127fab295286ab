"""Attacking images under either protocol, and judging what comes back."""

import pandas as pd
import torch
from torch import Tensor, nn
from torch.nn import functional

from layerwise.errors import UserError
from layerwise.models.cnns import Standardise
from layerwise.models.ensemble import Ensemble
from layerwise.models.images import scores_of
from layerwise.runtime.precision import judging
from layerwise.search.gradient import BALLS, Summit, ascend, default_step
from layerwise.search.images import climb_pixels, pixel_gradient
from layerwise.settings.attacks import ImageAttack

ROUNDING = 1e-5


def craft(
    model: nn.Module, standardise: Standardise, images: Tensor, labels: Tensor, attack: ImageAttack
) -> Summit:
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
        step_size=attack.step_size or default_step(attack.eps, attack.steps),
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


def transfers(
    ensemble: Ensemble, images: Tensor, labels: Tensor, row_ids: Tensor, attack: ImageAttack
) -> pd.DataFrame:
    aims = wrong_classes(labels, ensemble.pixels.classes) if attack.targeted else labels
    clean = [is_right(member, images, labels) for member in ensemble.members]
    frames = []
    for source, attacked in enumerate(ensemble.members):
        adversarial, zero_gradient = craft(attacked, ensemble.standardise, images, aims, attack)
        distance = checked_distance(images, adversarial, attack)
        for target, judge in enumerate(ensemble.members):
            prediction = predictions(judge, adversarial)
            columns = {
                "row_id": row_ids,
                "label": labels,
                "clean_correct": clean[target],
                "prediction": prediction,
                "fooled": prediction == aims if attack.targeted else prediction != labels,
                "distance": distance,
                "zero_gradient": zero_gradient,
            }
            frames.append(frame_of(columns).assign(source=source, target=target))
    return pd.concat(frames)
