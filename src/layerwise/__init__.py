"""Layer-wise defences against adversarial examples, and honest measurements of them."""

# Lazy, so that planning and `layerwise --help` never import torch.
lazy from layerwise.geometry.twonn import intrinsic_dimension
lazy from layerwise.search.images import pgd

__all__ = ["intrinsic_dimension", "pgd"]
