"""Prepared images, kept whole on the device."""

from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional

from layerwise.runtime.memory import in_batches, scaled
from layerwise.settings.data import Augmentation

GPU_BATCH_IMAGES = 1000
"""For a model that names no `batch_images` of its own."""


@dataclass(frozen=True)
class Images:
    pixels: Tensor
    """Bytes, as examples x channels x height x width."""
    label: Tensor
    row_id: Tensor

    def __len__(self) -> int:
        return len(self.label)

    def batch(self, rows: Tensor | slice) -> tuple[Tensor, Tensor]:
        """Images in [0, 1], and their labels."""
        return self.pixels[rows] / 255, self.label[rows]

    def slices(self, on_gpu: int = GPU_BATCH_IMAGES) -> list[slice]:
        """Small parts stay in a CPU's cache. A GPU's are the same on every card, for resuming."""
        size = on_gpu if self.pixels.is_cuda else 50
        return [slice(start, start + size) for start in range(0, len(self), size)]


def _full_batch(model: nn.Module) -> int:
    return getattr(model, "batch_images", GPU_BATCH_IMAGES)


def images_at_once(model: nn.Module, images: Tensor) -> int:
    return scaled(_full_batch(model), images.device) if images.is_cuda else len(images)


def image_batches[Result](
    model: nn.Module, work: Callable[..., Result], images: Tensor, *others: Tensor
) -> list[Result]:
    """`work` on batches of `images`, and of `others` in step, that leave room for a gradient."""
    return in_batches(work, _full_batch(model), images.device, images, *others)


def scores_of(model: nn.Module, images: Tensor) -> Tensor:
    return torch.cat(image_batches(model, model, images))


def augment(images: Tensor, changes: Augmentation) -> Tensor:
    """Crop, flip and rotation as one resampling, with no transfer to or from the host."""
    draws = torch.rand(4, len(images), device=images.device)
    shift = ((draws[:2] * (2 * changes.shift + 1)).floor() - changes.shift) * 2 / images.shape[-1]
    mirror = torch.where(draws[2] < (0.5 if changes.flip else 0), -1.0, 1.0)
    angle = torch.deg2rad((2 * draws[3] - 1) * changes.rotation)
    cos, sin = angle.cos(), angle.sin()
    transform = torch.stack([mirror * cos, -mirror * sin, shift[0], sin, cos, shift[1]], 1)
    grid = functional.affine_grid(transform.view(-1, 2, 3), list(images.shape), align_corners=False)
    return functional.grid_sample(images, grid, mode="nearest", align_corners=False)
