"""Vision transformers under a linear classifier, and loading any single image model."""

import json
from pathlib import Path
from typing import Any

from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional

from layerwise.errors import UserError
from layerwise.jobs.records import RECORD, read_record
from layerwise.models.cnns import Standardise
from layerwise.models.ensemble import load_ensemble
from layerwise.models.split import SplitModel, Stage
lazy from layerwise.models.pretrained import load_pretrained

PROBE = "probe.safetensors"
IMAGENET = {"image_mean": [0.485, 0.456, 0.406], "image_std": [0.229, 0.224, 0.225]}


def _is_original_deit(folder: Path) -> bool:
    """It was trained on ImageNet's statistics, but the converter to `transformers` writes ViT's."""
    source = read_record(folder)["settings"]["source"] if (folder / RECORD).is_file() else {}
    return str(source.get("hub")).startswith("facebook/deit-")


class Patches(nn.Module):
    """Enlarges, standardises and embeds pixels in [0, 1]."""

    def __init__(self, embeddings: Any, standardise: Standardise, size: int) -> None:
        super().__init__()
        self.embeddings, self.standardise, self.size = embeddings, standardise, size

    def forward(self, pixels: Tensor) -> Tensor:
        large = functional.interpolate(pixels, self.size, mode="bilinear")
        tokens: Tensor = self.embeddings(self.standardise(large), interpolate_pos_encoding=True)
        return tokens


class VisionTransformer(SplitModel):
    """Layer 0 is the embedding. Each layer stands for its class token."""

    batch_images = 200

    def __init__(self, folder: Path, input_size: int, classes: int) -> None:
        source = load_pretrained("AutoModel", folder, may_be_new=("pooler",))
        preprocessor = folder / "preprocessor_config.json"
        if source.config.model_type not in ("vit", "deit") or not preprocessor.is_file():
            raise UserError(f"{folder} must hold a ViT or DeiT with its {preprocessor.name}.")
        statistics = (
            IMAGENET if _is_original_deit(folder) else json.loads(preprocessor.read_bytes())
        )
        standardise = Standardise(statistics["image_mean"], statistics["image_std"])
        patches = Patches(source.embeddings, standardise, input_size)
        probe = nn.Linear(source.config.hidden_size, classes)
        output = nn.Sequential(source.layernorm, _ClassToken(), probe)
        super().__init__([Stage(each) for each in (patches, *source.layers)], output)
        self.features, self.probe = output[:-1], probe
        self.eval().requires_grad_(False)

    def vector(self, state: Tensor, mask: Tensor | None = None) -> Tensor:
        # A view would keep every token's state alive.
        return state[:, 0].clone()


class _ClassToken(nn.Module):
    def forward(self, state: Tensor) -> Tensor:
        return state[:, 0]


def load_image_model(run: Path) -> SplitModel:
    """A probed transformer, or the first member of an ensemble."""
    record = read_record(run)
    if record["rule"] == "train_ensemble":
        return load_ensemble(run).members[0]
    spec = record["settings"]
    model = VisionTransformer(Path(spec["backbone"]), spec["input_size"], spec["classes"])
    model.probe.load_state_dict(load_file(run / PROBE))
    return model
