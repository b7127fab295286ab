"""Each layer's vector for a sample of training images."""

from typing import Any

import torch
from torch import Tensor

from layerwise.experiments.geometry.cache import write_sample
from layerwise.jobs.job import Job
from layerwise.models.images import Images, image_batches
from layerwise.models.split import SplitModel


@torch.no_grad()
def image_vectors(model: SplitModel, images: Tensor) -> list[Tensor]:
    batches = image_batches(model, lambda batch: list(model.vectors(batch)), images)
    return [torch.cat(layer) for layer in zip(*batches, strict=True)]


def represent_images(model: SplitModel, data: Images, job: Job) -> dict[str, Any]:
    size = data.slices(on_gpu=250)[0].stop
    return write_sample(
        job, len(data), size, lambda rows: image_vectors(model, data.batch(rows)[0])
    )
