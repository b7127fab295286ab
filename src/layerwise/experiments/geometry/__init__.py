"""Intrinsic dimension and projection error, layer by layer."""
