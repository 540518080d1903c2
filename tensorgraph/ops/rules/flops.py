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
    is_transposed = sizes.attrs.get("transpose_a") or sizes.attrs.get("adj_x")
    return 2 * math.prod(sizes.outputs[0]) * sizes.inputs[0][-2 if is_transposed else -1]
