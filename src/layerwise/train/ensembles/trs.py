"""TRS: penalises large input gradients, and gradients that members share."""

from itertools import combinations
from typing import cast

import torch
from torch import Tensor
from torch.nn import functional

from layerwise.models.split import SplitModel
from layerwise.settings import objectives
from layerwise.train.ensembles.objective import Objective

WHOLE, DIVERSITY_ONLY, SMOOTHNESS_ONLY = range(3)


def similarity(gradients: list[Tensor]) -> Tensor:
    """The mean absolute cosine over pairs and examples."""
    # Gradients of a batch's mean loss are tiny, so the guard against zero must be tinier.
    units = [functional.normalize(each.flatten(1), eps=1e-20) for each in gradients]
    return torch.stack([(a * b).sum(1) for a, b in combinations(units, 2)]).abs().mean()


def roughness(gradients: list[Tensor]) -> Tensor:
    return 2 * torch.stack(gradients).flatten(2).square().sum(2).mean()


class Trs(Objective):
    settings: objectives.Trs

    def variant(self, step: int, epoch: int) -> int:
        if self.settings.variant == "original":
            return WHOLE
        return SMOOTHNESS_ONLY if step % 5 else DIVERSITY_ONLY

    def is_penalised(self, variant: int) -> bool:
        return variant != SMOOTHNESS_ONLY

    def loss(self, images: Tensor, labels: Tensor, variant: int) -> Tensor:
        def error_and_gradient(member: SplitModel) -> tuple[Tensor, Tensor]:
            inputs = images.detach().requires_grad_()
            error = functional.cross_entropy(member(inputs), labels)
            return error, torch.autograd.grad(error, inputs, create_graph=True)[0]

        errors, gradients = map(list, zip(*self.each(error_and_gradient), strict=True))
        if variant != WHOLE:
            gradients = [each * self.ensemble.standardise.std for each in gradients]
        smoothness = self.settings.smoothness_weight * roughness(gradients)
        if variant == SMOOTHNESS_ONLY:
            return cast(Tensor, errors[-1] + smoothness)
        loss = torch.stack(errors).sum() + self.settings.cosine_weight * similarity(gradients)
        return loss + smoothness if variant == WHOLE else loss
