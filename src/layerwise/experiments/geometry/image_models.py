"""The single image models whose geometry is measured."""

from pathlib import Path

import torch
from safetensors.torch import load_file
from torch import Tensor

from layerwise.experiments.ensembles.files import load_ensemble
from layerwise.jobs.records import RECORD, read_record
from layerwise.models.images import image_batches
from layerwise.models.split import SplitModel
from layerwise.models.vision import IMAGENET, VisionTransformer

PROBE = "probe.safetensors"


def load_transformer(backbone: Path, input_size: int, classes: int) -> VisionTransformer:
    source = read_record(backbone)["settings"]["source"] if (backbone / RECORD).is_file() else {}
    # It was trained on ImageNet's statistics, but the converter to `transformers` writes ViT's.
    is_original_deit = str(source.get("hub")).startswith("facebook/deit-")
    return VisionTransformer(backbone, input_size, classes, IMAGENET if is_original_deit else None)


def load_image_model(run: Path, backbone: Path | None) -> SplitModel:
    """The probe in `run` on its `backbone`, or else the first member of the ensemble in `run`."""
    if backbone is None:
        return load_ensemble(run).members[0]
    settings = read_record(run)["settings"]
    model = load_transformer(backbone, settings["input_size"], settings["classes"])
    model.probe.load_state_dict(load_file(run / PROBE))
    return model


@torch.no_grad()
def image_vectors(model: SplitModel, images: Tensor) -> list[Tensor]:
    batches = image_batches(model, lambda batch: list(model.vectors(batch)), images)
    return [torch.cat(layer) for layer in zip(*batches, strict=True)]
