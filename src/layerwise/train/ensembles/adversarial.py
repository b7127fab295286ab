"""Adversarial training, on images or on one layer's output. All weights are trained."""

import torch
from torch import Tensor
from torch.nn import functional

from layerwise.models.ensemble import mean_softmax
from layerwise.models.split import evaluating
from layerwise.search.gradient import Linf, ascend, default_step, gradient_of, log_odds_of_error
from layerwise.settings import objectives
from layerwise.train.ensembles.objective import Objective


class Adversarial(Objective):
    settings: objectives.Adversarial

    def loss(self, images: Tensor, labels: Tensor, variant: int) -> Tensor:
        settings = self.settings
        layer, ball = settings.layer, Linf(settings.radius)
        # Layer 0 is the image for every member, and any other layer has one member.
        states = self.each(lambda member: member.trunk(images, layer))[0].float()

        def error(point: Tensor) -> Tensor:
            # A head may begin with an activation that works in place.
            logits = self.each(lambda member: member.head(point.clone() if layer else point, layer))
            return log_odds_of_error(mean_softmax(logits), labels)

        with evaluating(self.ensemble), torch.no_grad():
            worst = ascend(
                gradient_of(error),
                states,
                ball,
                steps=settings.steps,
                step_size=default_step(settings.radius, settings.steps),
                start=ball.random_point(states),
                bounds=None if layer else (0, 1),
            ).point
            change = worst - states
        moved = states + change
        return self.summed(
            lambda member: functional.cross_entropy(member.head(moved, layer), labels)
        )
