"""An ensemble of image classifiers, and its files."""

import math
from pathlib import Path
from typing import cast

import torch
from safetensors.torch import load_file, save_file
from torch import Tensor, nn

from layerwise.experiments.ensembles.steps import Pixels
from layerwise.jobs.records import read_record
from layerwise.models.cnns import Standardise, build_cnn
from layerwise.models.split import SplitModel
from layerwise.runtime.files import atomically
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


def weights_file(folder: Path, epoch: int) -> Path:
    return folder / f"epoch-{epoch}.safetensors"


def save_weights(model: nn.Module, file: Path) -> None:
    with atomically(file) as partial:
        save_file({name: value.contiguous() for name, value in model.state_dict().items()}, partial)


def load_ensemble(run: Path, epoch: int | None = None) -> Ensemble:
    """The ensemble of a `train_ensemble` run, frozen and in eval mode."""
    settings = read_record(run)["settings"]
    recipe = settings["recipe"]
    members = Members(**{name: recipe[name] for name in Members.model_fields})
    ensemble = Ensemble(members, Pixels(**settings["pixels"]))
    ensemble.load_state_dict(load_file(weights_file(run, epoch or recipe["epochs"])))
    return ensemble.eval().requires_grad_(False)
