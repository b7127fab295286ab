"""What CUDA refuses, and what makes the host wait for it."""

import torch

from strict_device.streams import caller, gpu, wait

aten, CPU, CUDA = torch.ops.aten, torch.device("cpu"), torch.device("cuda", 0)
INDEXING = {aten.index, aten.index_put, aten.index_put_, aten._index_put_impl_}
PRODUCTS = {aten.mm, aten.bmm, aten.addmm, aten.baddbmm, aten.mv, aten.dot}
FUSED = {aten._fused_sgd_, aten._fused_adam_, aten._fused_adamw_}
WAITING = {aten._local_scalar_dense, aten.equal, aten._linalg_check_errors, aten._linalg_eigh}


def layout(tensor):
    return [step for size, step in zip(tensor.shape, tensor.stride(), strict=True) if size > 1]


def check(op, args, kwargs, tensors, target):
    """CUDA's rules for an operator that involves the device."""
    kind, host = op.overloadpacket, [each for each in tensors if each.is_cpu]
    if kind in (aten._to_copy, aten.copy_):
        if host or target == CPU:
            blocking = not (kwargs.get("non_blocking") or args[2:] == (True,))
            if (blocking or gpu.graph) and args[0].numel():
                wait("to host" if target == CPU else "to device")
        return
    if kind in INDEXING and args[0].is_cuda:
        indices = [each for each in args[1] if each is not None]
        host = [each for each in args[2:3] if each.is_cpu]
        fills = (
            len(indices) == len(host) == 1 and indices[0].is_cuda and indices[0].dtype == torch.bool
        )
        for each in indices:
            if (each.is_cpu or each.dtype == torch.bool) and not fills:
                wait("host index" if each.is_cpu else "mask index")
    elif op in (aten.fill_.Tensor, aten.masked_fill_.Tensor) and not host:
        pass
    elif kind in WAITING or (torch.Tag.dynamic_output_shape in op.tags and kind != aten.index):
        wait(kind.__name__)
    writes_host = op._schema.is_mutable and getattr(args[0], "is_cpu", False)
    if writes_host or (any(each.dim() for each in host) and "_like" not in op.__name__):
        raise RuntimeError(f"Expected all tensors to be on the same device, in {op}")
    if kwargs.get("generator") is not None:
        raise RuntimeError(f"Expected a 'cuda' device type for generator but found 'cpu', in {op}")
    if op.namespace == "mkldnn" or (kind in PRODUCTS and not args[0].is_floating_point()):
        raise NotImplementedError(f"{op} has no CUDA kernel for {args[0].dtype}")
    if kind in FUSED and any(
        layout(each) != layout(weight) or each.dtype != weight.dtype
        for slots in args[1:3]
        for each, weight in zip(slots, args[0], strict=False)
    ):
        raise RuntimeError("params, grads and state must have same dtype, device, and layout")
    if kind == aten.bmm and args[0].shape[2] == 1:
        gpu.outer_products[caller()] += 1  # torch compiles these with Triton, which needs gcc.
    if kind in (aten.convolution, aten.convolution_backward):
        gpu.convolutions.add((kind, *(each.shape for each in tensors)))  # cuDNN tunes each anew.
