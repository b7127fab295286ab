"""DVERGE: each member trains on images that carry another member's features of some other image."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from layerwise.models.split import SplitModel, evaluating
from layerwise.search.gradient import Linf, ascend, gradient_of, per_example
from layerwise.settings import objectives
from layerwise.train.ensembles.objective import Objective


def distil(
    member: SplitModel, sources: Tensor, targets: Tensor, layer: int, settings: objectives.Dverge
) -> Tensor:
    """Images near `sources` whose features at `layer` match those of `targets`."""
    with torch.no_grad():
        wanted = member.trunk(targets, layer).float()
    momentum = torch.zeros_like(sources)

    def direction(gradient: Tensor) -> Tensor:
        size = gradient.flatten(1).abs().sum(1).clamp_min(1e-30)
        return momentum.add_(gradient / per_example(size, gradient)).sign()

    return ascend(
        gradient_of(lambda point: -(member.trunk(point, layer) - wanted).square()),
        sources,
        Linf(settings.radius),
        steps=settings.steps,
        step_size=settings.radius / settings.steps,
        bounds=(0, 1),
        direction=direction,
    ).point


class Dverge(Objective):
    settings: objectives.Dverge

    def variant(self, step: int, epoch: int) -> int:
        """The epoch's layer, drawn from the inputs of the ReLUs between blocks."""
        last = min(member.last for member in self.ensemble.members)
        return int(np.random.default_rng([self.seed, epoch, 1]).choice(range(1, last, 2)))

    def loss(self, images: Tensor, labels: Tensor, variant: int) -> Tensor:
        targets, _ = self.draw(torch.randint_like(labels, len(self.data)))
        with evaluating(self.ensemble):
            distilled = self.each(
                lambda member: distil(member, images, targets, variant, self.settings)
            )
        made_by = list(zip(self.ensemble.members, distilled, strict=True))

        def error(member: SplitModel) -> Tensor:
            others = (each for maker, each in made_by if maker is not member)
            return torch.stack(
                [functional.cross_entropy(member(each), labels) for each in others]
            ).sum()

        return self.summed(error)
