"""The operators' products as grouped convolutions, which a CPU runs without unfolding any patch."""

from torch import Tensor
from torch.nn import functional

from layerwise.train.ensembles.operators import Layer, Operators

FEWEST_SIDE = 8
"""On smaller inputs, rearranging the weights costs more than the patches do."""


def operators_for(layers: list[list[Layer]], k: int) -> Operators:
    first = layers[0][0]
    shape = first.conv_shape
    suits = first.weight.is_cpu and shape.kernel > 1 == shape.stride and shape.side >= FEWEST_SIDE
    return (Convolved if suits else Operators)(layers, k)


class Convolved(Operators):
    """For a stride of 1. Vectors are the batch, and each stack of filters is a group."""

    def _images(self, stacks: Tensor) -> Tensor:
        return stacks.reshape(len(stacks), -1, self.conv_shape.side, self.conv_shape.side)

    def _filters(self, matrices: Tensor) -> Tensor:
        return matrices.reshape(-1, self.conv_shape.channels, *[self.conv_shape.kernel] * 2)

    def responses(self, matrices: Tensor, vectors: Tensor) -> Tensor:
        layers, peers, k, _ = vectors.shape
        images, filters = self._images(vectors.movedim(2, 0)), self._filters(matrices)
        found = functional.conv2d(images, filters, padding="same", groups=layers * peers)
        return found.reshape(k, *matrices.shape[:3], -1).movedim(0, 3).flatten(3)

    def transposed(self, matrices: Tensor, responses: Tensor) -> Tensor:
        layers, peers = matrices.shape[:2]
        images = self._images(responses.unflatten(3, (-1, self.conv_shape.side**2)).movedim(3, 0))
        found = functional.conv_transpose2d(
            images,
            self._filters(matrices),
            padding=self.conv_shape.kernel // 2,
            groups=layers * peers,
        )
        return found.reshape(len(images), layers, peers, -1).movedim(0, 2)

    def cross_responses(self, matrices: Tensor) -> Tensor:
        layers, peers, k = self.values.shape
        # A copy, since the power step overwrites the vectors before the backward pass reads them.
        images = self._images(self.vectors.flatten(1, 2).transpose(0, 1)).clone()
        found = functional.conv2d(images, self._filters(matrices), padding="same", groups=layers)
        return found.reshape(peers, k, *matrices.shape[:3], -1).movedim((0, 1), (3, 4))
