"""An ensemble of image classifiers."""

import math
from typing import cast

import torch
from torch import Tensor, nn

from layerwise.models.cnns import Standardise, build_cnn
from layerwise.models.split import SplitModel
from layerwise.settings.data import Pixels
from layerwise.settings.ensembles import Members


class Ensemble(nn.Module):
    batch_images = 500

    def __init__(self, members: Members, pixels: Pixels) -> None:
        super().__init__()
        self.pixels = pixels
        self.standardise = Standardise(pixels.mean, pixels.std)
        self.networks = nn.ModuleList(
            build_cnn(architecture, pixels, members.width, members.batch_norm)
            for architecture in members.architectures
        )
        self.to(memory_format=torch.channels_last)

    @property
    def members(self) -> list[SplitModel]:
        return cast(list[SplitModel], list(self.networks))

    def forward(self, images: Tensor) -> Tensor:
        return mean_softmax([member(images) for member in self.members])


def mean_softmax(logits: list[Tensor]) -> Tensor:
    """The log of the members' mean probabilities. A lone network keeps its logits."""
    if len(logits) == 1:
        return logits[0]
    return torch.stack(logits).log_softmax(-1).logsumexp(0) - math.log(len(logits))
