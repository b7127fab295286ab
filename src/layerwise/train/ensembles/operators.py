"""Layers of one shape as a stack of linear maps, with their top singular vectors."""

from dataclasses import dataclass
from typing import cast

import torch
from torch import Tensor, nn
from torch.nn import functional


@dataclass(frozen=True)
class ConvShape:
    """How a convolution reads its input. A linear layer is a 1 x 1 convolution of one pixel."""

    channels: int
    side: int
    kernel: int = 1
    stride: int = 1

    @property
    def output_side(self) -> int:
        return (self.side - 1) // self.stride + 1

    @property
    def window(self) -> dict[str, int]:
        return {"kernel_size": self.kernel, "padding": self.kernel // 2, "stride": self.stride}


@dataclass(frozen=True, eq=False)
class Layer:
    member: int
    depth: int
    conv_shape: ConvShape
    weight: nn.Parameter
    norm: nn.BatchNorm2d | None = None


class Operators(nn.Module):
    """`layers[l][n]` is the `n`th of the peers whose vectors meet each other in the penalty.

    Axes: l layers, n and m peers, k vectors, o output channels, q patch entries, p positions.
    """

    vectors: Tensor
    """l x n x k x input size, orthonormal."""
    values: Tensor
    """l x n x k."""

    def __init__(self, layers: list[list[Layer]], k: int) -> None:
        super().__init__()
        self.layers = layers
        self.flat = [layer for peers in layers for layer in peers]
        self.conv_shape = self.flat[0].conv_shape
        size = self.conv_shape.channels * self.conv_shape.side**2
        shape = (len(layers), len(layers[0]), min(k, size))
        device = self.flat[0].weight.device
        self.register_buffer("vectors", torch.zeros(*shape, size, device=device))
        self.register_buffer("values", torch.zeros(shape, device=device))

    def matrices(self) -> Tensor:
        """l x n x o x q. Zero rows, which change no norm, fill up peers with fewer outputs."""
        outputs = max(len(layer.weight) for layer in self.flat)
        weights = [_with_rows(layer.weight, outputs) for layer in self.flat]
        return torch.stack(weights).reshape(*self.vectors.shape[:2], outputs, -1)

    @property
    def norms(self) -> list[nn.BatchNorm2d]:
        return [layer.norm for layer in self.flat if layer.norm]

    def inverse_deviations(self) -> Tensor:
        """l x n x o x 1, from the batch norms' running statistics."""
        variances = [cast(Tensor, norm.running_var) + norm.eps for norm in self.norms]
        return torch.stack(variances).rsqrt().view(*self.vectors.shape[:2], -1, 1)

    def gains(self) -> Tensor:
        """What the batch norms multiply each output by."""
        inverse = self.inverse_deviations()
        return torch.stack([norm.weight for norm in self.norms]).view_as(inverse) * inverse

    def patches(self, vectors: Tensor) -> Tensor:
        """l x n x q x (k p): a convolution is a matrix product with these."""
        # All vectors pose as the channels of one image, so that `unfold` is one kernel.
        image = vectors.reshape(1, -1, self.conv_shape.side, self.conv_shape.side)
        unfolded = functional.unfold(image, **self.conv_shape.window)
        return unfolded.view(*vectors.shape[:3], -1, unfolded.shape[-1]).transpose(2, 3).flatten(3)

    def responses(self, matrices: Tensor, vectors: Tensor) -> Tensor:
        """l x n x o x (k p): each layer's response to its own vectors."""
        return matrices @ self.patches(vectors)

    def transposed(self, matrices: Tensor, responses: Tensor) -> Tensor:
        """Takes responses, l x n x o x (k p), back to input-shaped vectors."""
        positions = self.conv_shape.output_side**2
        patches = (matrices.mT @ responses).unflatten(3, (-1, positions)).transpose(2, 3)
        size = (self.conv_shape.side, self.conv_shape.side)
        folded = functional.fold(patches.reshape(1, -1, positions), size, **self.conv_shape.window)
        return folded.view(*patches.shape[:3], -1)

    def cross_responses(self, matrices: Tensor) -> Tensor:
        """l x n x o x m x k x p: each peer's response to every peer's vectors."""
        layers, peers, k = self.values.shape
        patches = self.patches(self.vectors).transpose(1, 2).flatten(2)
        return (matrices.flatten(1, 2) @ patches).view(
            layers, peers, matrices.shape[2], peers, k, -1
        )

    @torch.no_grad()
    def power_step(self, matrices: Tensor, responses: Tensor | None = None) -> None:
        """One PowerQR iteration. `responses` to the layers' own vectors may be known already."""
        if responses is None:
            responses = self.responses(matrices, self.vectors)
        lengths = self.set_vectors(self.vectors + self.transposed(matrices, responses))
        self.values.copy_((lengths - 1).abs().sqrt())

    @torch.no_grad()
    def iterate(self, matrices: Tensor, times: int) -> None:
        for _ in range(times):
            self.power_step(matrices)

    def set_vectors(self, columns: Tensor) -> Tensor:
        """Orthonormalises, and returns the diagonal of R.

        Gram-Schmidt is enough for these well-conditioned columns, and a CUDA graph can hold it.
        """
        lengths = []
        for index in range(columns.shape[2]):
            column = columns[:, :, index : index + 1]
            if index:
                earlier = self.vectors[:, :, :index]
                column = column - (column @ earlier.mT) @ earlier
            lengths.append(torch.linalg.vector_norm(column, dim=-1))
            self.vectors[:, :, index : index + 1] = column / lengths[-1].unsqueeze(-1)
        return torch.cat(lengths, 2)

    @torch.no_grad()
    def true_norms(self, matrices: Tensor, iterations: int = 150) -> Tensor:
        """l x n spectral norms, from a fresh start that leaves the tracked vectors alone."""
        start = torch.Generator().manual_seed(0)
        vectors = torch.randn(self.vectors[:, :, :1].shape, generator=start).to(matrices.device)
        for _ in range(iterations):
            responses = self.responses(matrices, functional.normalize(vectors, dim=-1))
            vectors = self.transposed(matrices, responses)
        return torch.linalg.vector_norm(responses, dim=(2, 3))  # type: ignore[no-any-return]

    @torch.no_grad()
    def add_to_weights(self, change: Tensor) -> None:
        for layer, matrix in zip(self.flat, change.flatten(0, 1), strict=True):
            layer.weight.add_(matrix[: len(layer.weight)].reshape(layer.weight.shape))

    @torch.no_grad()
    def add_to_scales(self, change: Tensor) -> None:
        for norm, scales in zip(self.norms, change.flatten(0, 1), strict=True):
            norm.weight.add_(scales.flatten())


def _with_rows(weight: Tensor, rows: int) -> Tensor:
    if len(weight) == rows:
        return weight
    return functional.pad(weight, (0, 0) * (weight.dim() - 1) + (0, rows - len(weight)))
