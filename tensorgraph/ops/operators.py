"""Python's operators on tensors. Subscripts are in `arrays/slices.py`."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from tensorgraph.builder import build
from tensorgraph.graph import Tensor, TensorInput
from tensorgraph.graph.hooks import hooks
from tensorgraph.ops import math
from tensorgraph.ops.basics import dtype_of


def _by_dtype(for_booleans: Callable[..., Tensor], for_integers: str) -> Callable[..., Tensor]:
    def apply(*operands: TensorInput, name: str | None = None) -> Tensor:
        if dtype_of(*operands).is_integer:
            return build(for_integers, *operands, name=name)
        return for_booleans(*operands, name=name)

    return apply


# These name their node after the operator, and the others after the op.
_NAMED: dict[str, Callable[..., Tensor]] = {
    "add": math.add,
    "sub": math.subtract,
    "mul": math.multiply,
    "truediv": math.truediv,
    "floordiv": math.floordiv,
    "mod": math.mod,
    "pow": math.pow,
    "matmul": math.matmul,
    "and": _by_dtype(math.logical_and, "BitwiseAnd"),
    "or": _by_dtype(math.logical_or, "BitwiseOr"),
    "xor": _by_dtype(math.logical_xor, "BitwiseXor"),
}

hooks.binary.update({name: partial(function, name=name) for name, function in _NAMED.items()})
hooks.binary.update(lt=math.less, le=math.less_equal, gt=math.greater, ge=math.greater_equal)
hooks.unary.update(neg=math.negative, abs=math.abs, invert=_by_dtype(math.logical_not, "Invert"))
