"""Vision transformers under a linear classifier."""

import json
from pathlib import Path
from typing import Any

from torch import Tensor, nn
from torch.nn import functional

from layerwise.errors import UserError
from layerwise.models.cnns import Standardise
from layerwise.models.split import SplitModel, Stage
lazy from layerwise.models.pretrained import load_pretrained

IMAGENET = {"image_mean": [0.485, 0.456, 0.406], "image_std": [0.229, 0.224, 0.225]}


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

    def __init__(
        self,
        folder: Path,
        input_size: int,
        classes: int,
        statistics: dict[str, list[float]] | None = None,
    ) -> None:
        """`statistics` replace those of the folder's preprocessor."""
        source = load_pretrained("AutoModel", folder, may_be_new=("pooler",))
        preprocessor = folder / "preprocessor_config.json"
        if source.config.model_type not in ("vit", "deit") or not preprocessor.is_file():
            raise UserError(f"{folder} must hold a ViT or DeiT with its {preprocessor.name}.")
        statistics = statistics or json.loads(preprocessor.read_bytes())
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
