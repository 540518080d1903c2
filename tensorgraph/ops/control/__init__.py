"""Calls, branches, loops and the lists of tensors that loops fill."""

from tensorgraph.ops.control import (  # noqa: F401
    containers,
    functional,
    lists,
    tensor_arrays,
    v1_control_flow,
)
