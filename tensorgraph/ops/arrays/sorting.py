"""Sorting, and searching what is sorted."""

from __future__ import annotations

from tensorgraph.builder import build, build_all, convert_alike, convert_to_tensor
from tensorgraph.builder.scopes import op_scope
from tensorgraph.errors import GraphError, ShapeError
from tensorgraph.graph import Tensor, TensorInput
from tensorgraph.ops.arrays import reshape, shape, transpose
from tensorgraph.values.dtypes import DTypeLike, int32


def _sorted(values: TensorInput, axis: int, direction: str) -> tuple[Tensor, Tensor]:
    """The values in order, and where each was. Equal ones keep their order."""
    if direction not in ("ASCENDING", "DESCENDING"):
        raise GraphError(f"`direction` is 'ASCENDING' or 'DESCENDING', not {direction!r}.")
    values = convert_to_tensor(values)
    if axis != -1:
        order = list(range(len(values.shape)))
        if not -len(order) <= axis < len(order):
            raise ShapeError(f"{values!r} has no axis {axis}.")
        order[axis], order[-1] = order[-1], order[axis]
        found, places = _sorted(transpose(values, order), -1, direction)
        return transpose(found, order), transpose(places, order)

    def keys(x: Tensor) -> Tensor:
        # Unlike negation, the complement reverses the order of all integers.
        return x if direction == "DESCENDING" else ~x if x.dtype.is_integer else -x

    found, places = build_all("TopKV2", keys(values), shape(values)[-1])
    return keys(found), places


def sort(
    values: TensorInput, axis: int = -1, direction: str = "ASCENDING", name: str | None = None
) -> Tensor:
    """The values in "ASCENDING" or "DESCENDING" order along an axis."""
    with op_scope(name, "sort", values) as scope:
        return build("Identity", _sorted(values, axis, direction)[0], name=scope)


def argsort(
    values: TensorInput,
    axis: int = -1,
    direction: str = "ASCENDING",
    stable: bool = False,
    name: str | None = None,
) -> Tensor:
    """The positions that `sort` takes its values from. It is always stable."""
    with op_scope(name, "argsort", values) as scope:
        return build("Identity", _sorted(values, axis, direction)[1], name=scope)


def searchsorted(
    sorted_sequence: TensorInput,
    values: TensorInput,
    side: str = "left",
    out_type: DTypeLike = int32,
    name: str | None = None,
) -> Tensor:
    """Where each value would go in its sorted row: on the "left" or "right" of equal ones."""
    if side not in ("left", "right"):
        raise GraphError(f"`side` is 'left' or 'right', not {side!r}.")
    with op_scope(name, "searchsorted", sorted_sequence, values) as scope:
        operands = convert_alike(sorted_sequence, values)
        rows = [reshape(x, [-1, shape(x)[-1]]) for x in operands]
        found = build("LowerBound" if side == "left" else "UpperBound", *rows, out_type=out_type)
        return reshape(found, shape(operands[1]), name=scope)
