"""FLOP counts that many ops share. A multiplication, an addition and a function each count 1."""

from __future__ import annotations

import math
from collections.abc import Callable

from tensorgraph.registry.traits import NodeSizes


def per_output(flops: int) -> Callable[[NodeSizes], int]:
    """This many FLOPs for each element of the first output."""
    return lambda sizes: flops * math.prod(sizes.outputs[0])


def per_input(flops: int) -> Callable[[NodeSizes], int]:
    """This many FLOPs for each element of the first input."""
    return lambda sizes: flops * math.prod(sizes.inputs[0])


def matmul_flops(sizes: NodeSizes) -> int:
    """A multiplication and an addition for each output element and step of the inner dimension."""
    (a, b), attrs = sizes.inputs[:2], sizes.attrs
    columns = a[-2 if attrs.get("transpose_a") or attrs.get("adj_x") else -1]
    rows = b[-1 if attrs.get("transpose_b") or attrs.get("adj_y") else -2]
    return 2 * math.prod(sizes.outputs[0]) * max(columns, rows)  # One may be unknown, and so 1.
