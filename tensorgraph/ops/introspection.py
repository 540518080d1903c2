"""What can be told of a value before any run."""

from __future__ import annotations

import numpy as np

from tensorgraph.graph import Tensor, TensorLike
from tensorgraph.graph.operation import constant_value
from tensorgraph.ops.sparse_tensor import SparseTensor


def is_tensor(x: object) -> bool:
    """Whether this is a tensor, a variable or a sparse tensor, and not a Python value."""
    return isinstance(x, TensorLike | SparseTensor)


def get_static_value(tensor: object) -> object:
    """The value of a constant, or a small one that inference knows; else None."""
    if not isinstance(tensor, Tensor):
        return None if is_tensor(tensor) else tensor
    if constant_value(tensor.op) is not None:
        return np.asarray(tensor.op.get_attr("value"))[()]
    value = tensor.fact.value
    if value is None or not all(
        isinstance(entry, int | float | np.generic) for entry in value.flat
    ):
        return None
    return np.array(value, tensor.dtype.numpy)[()]
