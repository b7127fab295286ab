"""Fitting a linear classifier on a frozen vision transformer, so that it can be attacked."""

import numpy as np
import pandas as pd
import torch
from safetensors.torch import save_file
from sklearn.linear_model import LogisticRegression
from torch import Tensor

from layerwise.errors import UserError
from layerwise.experiments.ensembles.steps import TrainProbe
from layerwise.jobs.job import Job
from layerwise.models.images import Images, image_batches
from layerwise.models.vision import PROBE, VisionTransformer
from layerwise.runtime.parts import in_parts


def train_probe(spec: TrainProbe, job: Job, device: torch.device) -> None:
    model = VisionTransformer(spec.backbone, spec.input_size, spec.classes).to(device)
    data = Images.load(spec.images, "train", device, spec.train_size)
    if len(data.label.unique()) < spec.classes:
        raise UserError(f"The probe's {len(data)} images lack a class. Raise its `train_size`.")

    def of_batch(images: Tensor) -> Tensor:
        features: Tensor = model.features(model.trunk(images, model.last))
        return features.cpu()

    def of_part(rows: slice) -> pd.DataFrame:
        features = torch.cat(image_batches(model, of_batch, data.batch(rows)[0]))
        return pd.DataFrame({"features": list(features.numpy())})

    found = in_parts(job, f"features-{device.type}", data.slices(), of_part)
    fitted = LogisticRegression(max_iter=1000).fit(
        np.stack(found["features"]), data.label.cpu().numpy()
    )
    weights = {"weight": torch.tensor(fitted.coef_), "bias": torch.tensor(fitted.intercept_)}
    if spec.classes == 2:
        weights = {name: torch.cat([-value, value]) / 2 for name, value in weights.items()}
    save_file(
        {name: value.float().contiguous() for name, value in weights.items()}, job.out / PROBE
    )
