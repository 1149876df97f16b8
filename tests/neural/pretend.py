"""A device that computes on the processor, but is as strict as a GPU and counts what it is asked.

Registering it changes torch for the whole process, so only a subprocess may import this.
"""

from collections import Counter

import torch
from torch.utils._python_dispatch import TorchDispatchMode, return_and_correct_aliasing
from torch.utils._pytree import tree_leaves, tree_map
from torch.utils.backend_registration import _setup_privateuseone_for_python_backend

_setup_privateuseone_for_python_backend("pretend")
DEVICE, HOST, aten = torch.device("pretend", 0), torch.device("cpu"), torch.ops.aten
# The host must wait to learn their value, or their shape.
WAITING = {torch.Tag.data_dependent_output, torch.Tag.dynamic_output_shape}


class OnDevice(torch.Tensor):
    __torch_function__ = torch._C._disabled_torch_function_impl

    def __new__(cls, held):
        layout = {"strides": held.stride(), "storage_offset": held.storage_offset()}
        own = cls._make_wrapper_subclass(cls, held.shape, dtype=held.dtype, device=DEVICE, **layout)
        own.held = held
        return own

    def __repr__(self):
        return f"OnDevice({self.shape})"

    @classmethod
    def __torch_dispatch__(cls, func, types, args=(), kwargs=None):
        raise RuntimeError(f"{func} ran outside Watch.")


class Watch(TorchDispatchMode):
    """Counts `operations`, which leave out views, and `waits`. It refuses a misplaced tensor."""

    def __init__(self):
        """It watches only the thread that enters it."""
        super().__init__()
        self.counts = Counter()

    def __torch_dispatch__(self, func, types, args=(), kwargs=None):
        kwargs = kwargs or {}
        tensors = [own for own in tree_leaves((args, kwargs)) if isinstance(own, torch.Tensor)]
        there = any(isinstance(own, OnDevice) for own in tensors)
        ends_there = torch.device(kwargs["device"]) != HOST if kwargs.get("device") else there
        if not there and not ends_there:
            return func(*args, **kwargs)
        here = [own for own in tensors if not isinstance(own, OnDevice) and own.dim()]
        if func in (aten._to_copy.default, aten.copy_.default):
            if func is aten.copy_.default:
                ends_there = isinstance(args[0], OnDevice)
            blocking = not (kwargs.get("non_blocking") or args[2:] == (True,))
            self.counts["waits"] += not ends_there or bool(here and blocking)
        elif here:
            raise RuntimeError(f"{func} was given tensors on two devices.")
        elif func in (aten.index.Tensor, aten.index_put.default, aten.index_put_.default):
            self.counts["waits"] += any(i is not None and i.dtype == torch.bool for i in args[1])
        else:
            self.counts["waits"] += bool(WAITING & set(func.tags))
        self.counts["operations"] += not func.is_view
        on_host = kwargs | ({"device": HOST} if kwargs.get("device") else {})
        held, named = tree_map(lambda own: getattr(own, "held", own), (args, on_host))
        found = func(*held, **named)
        if not ends_there:
            return found
        found = tree_map(lambda own: OnDevice(own) if torch.is_tensor(own) else own, found)
        return return_and_correct_aliasing(func, args, kwargs, found)
