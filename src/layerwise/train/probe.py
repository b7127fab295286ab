"""Fitting a linear classifier on a frozen vision transformer, so that it can be attacked."""

import numpy as np
import pandas as pd
import torch
from sklearn.linear_model import LogisticRegression
from torch import Tensor

from layerwise.errors import UserError
from layerwise.models.images import Images, image_batches
from layerwise.models.vision import VisionTransformer
from layerwise.runtime.checkpoints import Checkpoints
from layerwise.runtime.parts import in_parts


def fit_probe(model: VisionTransformer, data: Images, checkpoints: Checkpoints) -> None:
    classes = model.probe.out_features
    if len(data.label.unique()) < classes:
        raise UserError(f"The probe's {len(data)} images lack a class. Raise its `train_size`.")

    def of_batch(images: Tensor) -> Tensor:
        features: Tensor = model.features(model.trunk(images, model.last))
        return features.cpu()

    def of_part(rows: slice) -> pd.DataFrame:
        features = torch.cat(image_batches(model, of_batch, data.batch(rows)[0]))
        return pd.DataFrame({"features": list(features.numpy())})

    found = in_parts(checkpoints, f"features-{data.pixels.device.type}", data.slices(), of_part)
    fitted = LogisticRegression(max_iter=1000).fit(
        np.stack(found["features"]), data.label.cpu().numpy()
    )
    weights = {"weight": torch.tensor(fitted.coef_), "bias": torch.tensor(fitted.intercept_)}
    if classes == 2:
        weights = {name: torch.cat([-value, value]) / 2 for name, value in weights.items()}
    model.probe.load_state_dict(weights)
