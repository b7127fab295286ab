"""The fastest route to a product, where torch's own is not."""

import torch

from layerwise.runtime.precision import CPU_HAS_BFLOAT16

_ONEDNN_DTYPES = (
    {torch.float32, torch.bfloat16 if CPU_HAS_BFLOAT16 else torch.float32}
    if torch.backends.mkldnn.is_available()
    else set()
)


def dense(
    state: torch.Tensor, weight: torch.Tensor, bias: torch.Tensor | None, gelu: bool = False
) -> torch.Tensor:
    """A linear layer in the weight's precision, by the fastest route."""
    state = state.to(weight.dtype)
    frozen = not torch.is_grad_enabled() and not torch.is_autocast_enabled("cpu")
    if state.is_cpu and frozen and state.dtype in _ONEDNN_DTYPES:
        # torch's default BLAS reaches half of oneDNN's rate on AMD processors.
        activation: tuple[str, list[float], str] = (
            ("gelu", [], "none") if gelu else ("none", [], "")
        )
        output: torch.Tensor = torch.ops.mkldnn._linear_pointwise(
            state.contiguous(), weight, bias, *activation
        )
        return output
    output = torch.nn.functional.linear(state, weight, bias)
    return torch.nn.functional.gelu(output) if gelu else output
