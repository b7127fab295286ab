"""The files of image runs."""

from pathlib import Path

import torch
from safetensors import safe_open
from safetensors.torch import load_file
from torch import Tensor

from layerwise.jobs.records import read_record
from layerwise.models.ensemble import Ensemble
from layerwise.models.images import Images
from layerwise.settings.data import Pixels
from layerwise.settings.ensembles import Members

SURROGATE_IMAGES = "images.safetensors"
"""`adversarial`, `source_correct` and `source_fooled`, each as images x members x ..."""


def read_images(
    prepared: Path, split: str, device: torch.device, size: int | None = None
) -> Images:
    with safe_open(prepared / f"{split}.safetensors", "pt") as file:
        names = ("pixels", "label", "row_id")
        return Images(*(file.get_tensor(name)[:size].to(device) for name in names))


def weights_file(folder: Path, epoch: int) -> Path:
    return folder / f"epoch-{epoch}.safetensors"


def read_weights(run: Path, epoch: int | None = None) -> dict[str, Tensor]:
    return load_file(weights_file(run, epoch or read_record(run)["settings"]["recipe"]["epochs"]))


def load_ensemble(run: Path, epoch: int | None = None) -> Ensemble:
    """The ensemble of a `train_ensemble` run, frozen and in eval mode."""
    settings = read_record(run)["settings"]
    members = Members(**{name: settings["recipe"][name] for name in Members.model_fields})
    ensemble = Ensemble(members, Pixels(**settings["pixels"]))
    ensemble.load_state_dict(read_weights(run, epoch))
    return ensemble.eval().requires_grad_(False)
