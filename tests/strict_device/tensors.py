"""Tensors that say `cuda`, and the mode that has CPU kernels compute them."""

import functools
import weakref

import torch
from torch.utils._mode_utils import no_dispatch
from torch.utils._python_dispatch import TorchDispatchMode

from strict_device.nested import leaves, mapped
from strict_device.rules import CPU, CUDA, aten, check
from strict_device.streams import Block, gpu, launch


class OnDevice(torch.Tensor):
    __torch_function__ = torch._C._disabled_torch_function_impl

    def __new__(cls, values):
        self = cls._make_wrapper_subclass(
            cls,
            values.shape,
            values.stride(),
            values.storage_offset(),
            None,
            values.dtype,
            device=CUDA,
        )
        storage = values.untyped_storage()
        self.held, self.block = values, gpu.blocks.get(storage._cdata) or Block(storage)
        gpu.blocks[storage._cdata] = self.block
        gpu.by_address[torch._C._storage_id(self)] = self.block
        return self

    @classmethod
    def __torch_dispatch__(cls, op, types, args=(), kwargs=None):
        raise RuntimeError(f"{op} met a simulated tensor outside `simulated_cuda`, or in a thread.")

    def __repr__(self):
        return f"OnDevice({self.held})"

    def __deepcopy__(self, memo):
        copy = self.detach().clone().requires_grad_(self.requires_grad)
        is_weight = isinstance(self, torch.nn.Parameter)
        return torch.nn.Parameter(copy, self.requires_grad) if is_weight else copy

    def __format__(self, spec):
        return format(self.detach().cpu(), spec)

    def numpy(self, force=False):
        if not force:
            raise TypeError("can't convert cuda:0 device type tensor to numpy.")
        return self.detach().cpu().numpy()

    def tolist(self):
        return self.detach().cpu().tolist()

    def untyped_storage(self):
        return self.held.untyped_storage()

    def data_ptr(self):
        return self.held.data_ptr()


@functools.cache
def _outputs(op):
    """The place and the name of each argument that `op` writes to."""
    return [(at, each.name) for at, each in enumerate(op._schema.arguments) if each.is_write]


def written(op, args, kwargs):
    changed = [args[at] if at < len(args) else kwargs.get(name) for at, name in _outputs(op)]
    if op == aten.native_batch_norm.default:
        _, _, _, mean, variance, training, *_ = args
        changed += [mean, variance] if training else []
    return [each for each in leaves(changed) if isinstance(each, OnDevice)]


def _is_own_element(tensor, indices, value):
    shared = tensor.is_cuda and value.is_cuda and tensor.block is value.block
    return shared and value.dim() == 0 and [each.dim() for each in indices] == [0]


class Device(TorchDispatchMode):
    def __torch_dispatch__(self, op, types, args=(), kwargs=None):
        if op == aten._pin_memory.default:
            return args[0].clone()
        if op == aten.index_put_.default and _is_own_element(*args[:3]):
            # `x[i] += 1`. On a card torch sees that the two share memory, and avoids this.
            with self:
                args = (*args[:2], args[2].clone(), *args[3:])
        kwargs = {name: value for name, value in (kwargs or {}).items() if name != "pin_memory"}
        tensors = [each for each in leaves((args, kwargs)) if isinstance(each, torch.Tensor)]
        inputs = [each for each in tensors if isinstance(each, OnDevice)]
        target = args[0].device if op == aten.copy_.default else kwargs.get("device")
        if not inputs and (target is None or target.type != "cuda"):
            return op(*args, **kwargs)
        check(op, args, kwargs, tensors, target)
        changed, graph = written(op, args, kwargs), gpu.graph
        if graph:
            older = [each.block for each in inputs if each.block.graph is not graph]
            graph.borrowed.update(map(weakref.ref, older))
            for block in (each.block for each in changed if each.block.graph is not graph):
                graph.before.setdefault(id(block), (block.storage, block.storage.clone()))

        def unwrap(value):
            if isinstance(value, torch.Tensor):
                return value.held if value.is_cuda else value.clone() if graph else value
            return CPU if isinstance(value, torch.device) else value

        plain = mapped(unwrap, (args, kwargs))
        result = op(*plain[0], **plain[1])
        if target == CPU:
            return result
        known = {id(each.held): each for each in changed}

        def wrap(value):
            if not isinstance(value, torch.Tensor):
                return value
            return known[id(value)] if id(value) in known else OnDevice(value)

        wrapped = mapped(wrap, result)
        for each in changed:
            if (each.shape, each.stride()) != (each.held.shape, each.held.stride()):
                with no_dispatch():
                    torch._C._TensorBase.data.__set__(each, OnDevice(each.held))
        if not (op.is_view or torch.Tag.inplace_view in op.tags or op == aten._unsafe_view.default):
            made = [each for each in leaves(wrapped) if isinstance(each, OnDevice)]
            launch(op, inputs, changed + made)
            if graph:
                graph.work.append((op, *plain, leaves(result)))
        return wrapped
