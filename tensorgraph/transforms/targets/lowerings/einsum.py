"""An `Einsum` as transposes, reshapes, and a sum or one matrix product."""

from __future__ import annotations

from tensorgraph.builder import build
from tensorgraph.graph import Tensor
from tensorgraph.rewrite.patterns import op, tensor
from tensorgraph.transforms.targets.building import can_reshape, product, reshape, sizes
from tensorgraph.transforms.targets.lowerings.registry import lowering

_ELLIPSIS = "0123456789"


def _labels(term: str, of: Tensor) -> str | None:
    """One for each axis. Those of an ellipsis are digits, aligned at the right."""
    if of.shape.rank is None or (spare := of.shape.rank - len(term) + 3) > len(_ELLIPSIS):
        return None
    labels = term.replace("...", _ELLIPSIS[len(_ELLIPSIS) - spare :])
    return labels if len(set(labels)) == len(labels) == of.shape.rank else None


@lowering(op.Einsum(tensor("a"), tensor("b")))
def einsum_as_matmul(a: Tensor, b: Tensor, y: Tensor) -> Tensor | None:
    terms = y.op.get_attr("equation").decode().replace("->", ",").split(",")
    left, right, result = map(_labels, terms, (a, b, y))
    if left is None or right is None or result is None:
        return None
    in_a, in_b = dict(zip(left, a.fact.shape or ())), dict(zip(right, b.fact.shape or ()))
    shared = [label for label in left if label in right]
    is_broadcast = any(in_a[label] != in_b[label] for label in shared if label in _ELLIPSIS)
    if is_broadcast or not {*left} ^ {*right} <= {*result}:
        return None
    size = dict(zip(left, sizes(a))) | dict(zip(right, sizes(b)))
    batch, summed = [k for k in shared if k in result], [k for k in shared if k not in result]
    rows, columns = [k for k in left if k not in right], [k for k in right if k not in left]
    groups = [batch] * bool(batch)
    plans = [(a, left, [*groups, rows, summed]), (b, right, [*groups, summed, columns])]
    shapes = [[product(size[k] for k in group) for group in plan] for _, _, plan in plans]
    order = [*batch, *rows, *columns]
    if not can_reshape(*shapes, [size[k] for k in order]):
        return None
    matrices = [
        reshape(_transpose(x, [labels.index(k) for group in plan for k in group]), shape)
        for (x, labels, plan), shape in zip(plans, shapes)
    ]
    found = build("BatchMatMulV2" if batch else "MatMul", *matrices)
    return _transpose(reshape(found, [size[k] for k in order]), [order.index(k) for k in result])


@lowering(op.Einsum(tensor("a")))
def einsum_as_sum(a: Tensor, y: Tensor) -> Tensor | None:
    given, result = map(_labels, y.op.get_attr("equation").decode().split("->"), (a, y))
    if given is None or result is None:
        return None
    summed = [axis for axis, label in enumerate(given) if label not in result]
    left = [label for label in given if label in result]
    return _transpose(build("Sum", a, summed) if summed else a, list(map(left.index, result)))


def _transpose(x: Tensor, order: list[int]) -> Tensor:
    return x if order == sorted(order) else build("Transpose", x, order)
