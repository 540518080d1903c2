"""FLOP counts that many ops share. A multiplication, an addition and a function each count 1."""

from __future__ import annotations

import math
from collections.abc import Callable

from tensorgraph.registry.traits import Sizes


def per_output(flops: int) -> Callable[[Sizes], int]:
    """This many FLOPs for each element of the first output."""
    return lambda sizes: flops * math.prod(sizes.outputs[0])


def per_input(flops: int) -> Callable[[Sizes], int]:
    """This many FLOPs for each element of the first input."""
    return lambda sizes: flops * math.prod(sizes.inputs[0])
