"""For gradients that have a kernel of their own, such as `Conv2DBackpropInput`."""

from __future__ import annotations

from typing import Any

from tensorgraph.builder import build_all
from tensorgraph.graph import Operation, Tensor
from tensorgraph.registry import catalog


def build_like(op: Operation, op_type: str, /, *inputs: Any, **attrs: Any) -> list[Tensor]:
    """Build an op with those of its attrs that `op` has too, unless its inputs settle them."""
    schema = catalog.get_schema(op_type)
    wanted = [name for name in schema.attrs if name not in schema.inferred]
    shared = {name: op.attrs[name] for name in wanted if name in op.attrs}
    return build_all(op_type, *inputs, **shared | attrs)
