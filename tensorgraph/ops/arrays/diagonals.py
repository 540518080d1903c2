"""Diagonals and bands of matrices."""

from __future__ import annotations

import typing
from collections.abc import Iterable
from typing import Any

import numpy as np

from tensorgraph.builder import build, convert_to_tensor
from tensorgraph.builder.scopes import op_scope
from tensorgraph.errors import ShapeError
from tensorgraph.graph import Operation, Tensor, TensorInput, TensorLike
from tensorgraph.ops.arrays import sizes
from tensorgraph.ops.arrays.fills import ones, scalar_of, zeros, zeros_like
from tensorgraph.ops.arrays.joins import concat
from tensorgraph.ops.arrays.reshapes import transpose
from tensorgraph.ops.basics import cast
from tensorgraph.ops.rules.gradients import Gradients, gradient_rule
from tensorgraph.ops.rules.partial_values import smaller
from tensorgraph.ops.rules.shape_tables import signatures
from tensorgraph.registry.rules import Node, shape_rule
from tensorgraph.registry.traits import at_least, op_traits
from tensorgraph.values import dtypes, shapes
from tensorgraph.values.dims import Dim, Size, is_signed
from tensorgraph.values.dtypes import DTypeLike
from tensorgraph.values.shapes import Shape

_Side = int | np.integer | TensorLike


def eye(
    num_rows: _Side,
    num_columns: _Side | None = None,
    batch_shape: TensorInput | None = None,
    dtype: DTypeLike = dtypes.float32,
    name: str | None = None,
) -> Tensor:
    """An identity matrix, square by default, or a batch of them in the shape `batch_shape`."""
    with op_scope(name, "eye", num_rows, num_columns, batch_shape) as scope:
        batch = [] if batch_shape is None else sizes.as_vector(batch_shape)
        rows = _side_of(num_rows)
        if num_columns is None:
            return build("MatrixDiag", ones(_with_batch(batch, rows), dtype), name=scope)
        columns = _side_of(num_columns)
        blank = zeros(_with_batch(batch, rows, columns), dtype)
        if isinstance(rows, Tensor) or isinstance(columns, Tensor):
            length: _Side = build("Minimum", rows, columns)
        else:
            length = min(rows, columns)
        return build("MatrixSetDiag", blank, ones(_with_batch(batch, length), dtype), name=scope)


def _side_of(value: _Side) -> int | np.integer | Tensor:
    if not isinstance(value, TensorLike):
        return value
    side = cast(value, dtypes.int32)
    return side if side.shape.rank == 0 else build("Reshape", side, [])


def _with_batch(batch: TensorInput, *sides: _Side) -> TensorInput:
    if isinstance(batch, TensorLike):
        return concat([cast(batch, dtypes.int32), sides], 0)
    return [*map(_side_of, typing.cast("Iterable[_Side]", batch)), *sides]


def diag(diagonal: TensorInput, name: str | None = None) -> Tensor:
    """The tensor of twice the rank that has `diagonal` on its diagonal, and zeros elsewhere."""
    return build("Diag", diagonal, name=name)


def diag_part(input: TensorInput, name: str | None = None) -> Tensor:
    """The inverse of `diag`."""
    return build("DiagPart", input, name=name)


@shape_rule("DiagPart")
def _diag_part(node: Node) -> Shape:
    shape = node.inputs[0].with_rank_at_least(2)
    return shape and shapes.merge(shape[: len(shape) // 2], shape[len(shape) // 2 :])


@gradient_rule("Diag DiagPart")
def _diag_gradient(op: Operation, gradient: Tensor) -> Gradients:
    return diag_part(gradient) if op.type == "Diag" else diag(gradient)


def matrix_diag(
    diagonal: TensorInput,
    name: str = "diag",
    k: TensorInput = 0,
    num_rows: TensorInput = -1,
    num_cols: TensorInput = -1,
    padding_value: TensorInput = 0,
    align: str = "RIGHT_LEFT",
) -> Tensor:
    """Matrices with the last axis of `diagonal` on diagonal `k`, and `padding_value` elsewhere.

    A positive `k` is above the main diagonal. A pair `k` is a band, given from its top diagonal
    down, and `align` says how the shorter ones above and below the main one are aligned.
    """
    with op_scope(name, "diag", diagonal, k) as scope:
        diagonal = convert_to_tensor(diagonal, name="diagonal")
        padding = _padding(padding_value, diagonal)
        return build(
            "MatrixDiagV3", diagonal, k, num_rows, num_cols, padding, align=align, name=scope
        )


def _padding(value: TensorInput, like: Tensor) -> TensorInput:
    return scalar_of(0, like.dtype) if isinstance(value, int) and value == 0 else value


def _band(node: Node) -> tuple[int, int] | None:
    """The lowest and the highest diagonal that the op deals with."""
    if not node.type.endswith(("V2", "V3")):
        return 0, 0
    listed = node.input("k").ints()
    if listed is not None and (len(listed) not in (1, 2) or listed[0] > listed[-1]):
        raise ShapeError(f"k must be one diagonal, or the lowest and the highest, but is {listed}")
    return None if listed is None else (listed[0], listed[-1])


@shape_rule("MatrixDiagV2 MatrixDiagV3")
def _matrix_diag(node: Node) -> Shape:
    band = _band(node)
    if band is None:
        return None
    depth = 1 if band[0] == band[1] else 2
    shape = node.inputs[0].with_rank_at_least(depth)
    if shape is None:
        return None
    if depth == 2:
        shapes.merge_dims(shape[-2], band[1] - band[0] + 1, "the numbers of diagonals")
    least = shape[-1] - min(band[1], 0), shape[-1] + max(band[0], 0)
    rows, columns = node.input("num_rows").scalar(), node.input("num_cols").scalar()
    if rows == columns == -1:
        side = shape[-1] + max(-band[1], band[0], 0)
        return (*shape[:-depth], side, side)
    return (*shape[:-depth], _side(rows, columns, least[0]), _side(columns, rows, least[1]))


def _side(given: Size, other: Size, least: Size) -> Dim:
    if is_signed(given) or (given == -1 and is_signed(other)):
        return None
    if given != -1 and isinstance(given, int) and isinstance(least, int) and given < least:
        raise ShapeError(f"the diagonals need a side of {least} or more, not {given}")
    return least if given == -1 else given


def matrix_diag_part(
    input: TensorInput,
    name: str = "diag_part",
    k: TensorInput = 0,
    padding_value: TensorInput = 0,
    align: str = "RIGHT_LEFT",
) -> Tensor:
    """Diagonal `k` of each matrix, or a band of them, laid out as `matrix_diag` takes them."""
    with op_scope(name, "diag_part", input, k) as scope:
        input = convert_to_tensor(input, name="input")
        padding = _padding(padding_value, input)
        return build("MatrixDiagPartV3", input, k, padding, align=align, name=scope)


@shape_rule("MatrixDiagPart MatrixDiagPartV2 MatrixDiagPartV3 BatchMatrixDiagPart")
def _matrix_diag_part(node: Node) -> Shape:
    shape, band = node.inputs[0].with_rank_at_least(2), _band(node)
    if shape is None or band is None:
        return None
    low, high = band
    length = 0 if 0 in shape[-2:] else smaller(shape[-2] + min(high, 0), shape[-1] - max(low, 0))
    if isinstance(length, int) and length < 0:
        raise ShapeError(f"the diagonals {low} to {high} lie outside the matrix")
    return (*shape[:-2], length) if low == high else (*shape[:-2], high - low + 1, length)


def matrix_set_diag(
    input: TensorInput,
    diagonal: TensorInput,
    name: str = "set_diag",
    k: TensorInput = 0,
    align: str = "RIGHT_LEFT",
) -> Tensor:
    """The matrices with diagonal `k`, or a band, replaced. See `matrix_diag` for the layout."""
    return build("MatrixSetDiagV3", input, diagonal, k, align=align, name=name)


@shape_rule("MatrixSetDiag MatrixSetDiagV2 MatrixSetDiagV3 BatchMatrixSetDiag")
def _matrix_set_diag(node: Node) -> Shape:
    shape, band = node.inputs[0].with_rank_at_least(2), _band(node)
    diagonal = node.inputs[1].with_rank_at_least(1)
    if diagonal is None or band is None:
        return shape
    return shapes.merge(shape, (*diagonal[: -1 if band[0] == band[1] else -2], None, None))


def _layout(op: Operation, position: int) -> dict[str, Any]:
    """Which diagonals an op of any version deals with, and how it aligns them."""
    k = op.inputs[position] if op.type.endswith(("V2", "V3")) else 0
    return {"k": k, "align": op.get_attr("align") if op.type.endswith("V3") else "LEFT_LEFT"}


@gradient_rule("MatrixDiag MatrixDiagV2 MatrixDiagV3")
def _matrix_diag_gradient(op: Operation, gradient: Tensor) -> Gradients:
    return matrix_diag_part(gradient, **_layout(op, 1))


@gradient_rule("MatrixDiagPart MatrixDiagPartV2 MatrixDiagPartV3")
def _matrix_diag_part_gradient(op: Operation, gradient: Tensor) -> Gradients:
    # TensorFlow does not import a `matrix_diag` with given sides and a diagonal of unknown length.
    return matrix_set_diag(zeros_like(op.inputs[0]), gradient, **_layout(op, 1))


@gradient_rule("MatrixSetDiag MatrixSetDiagV2 MatrixSetDiagV3")
def _matrix_set_diag_gradient(op: Operation, gradient: Tensor) -> Gradients:
    replaced = matrix_diag_part(gradient, **_layout(op, 2))
    return matrix_set_diag(gradient, zeros_like(replaced), **_layout(op, 2)), replaced


def matrix_band_part(
    input: TensorInput, num_lower: TensorInput, num_upper: TensorInput, name: str | None = None
) -> Tensor:
    """The matrices, zero outside a band of diagonals around the main one. -1 keeps a whole side."""
    return build("MatrixBandPart", input, num_lower, num_upper, name=name)


@gradient_rule("MatrixBandPart")
def _matrix_band_part_gradient(op: Operation, gradient: Tensor) -> Gradients:
    return build(op.type, gradient, *op.inputs[1:])


def matrix_transpose(
    a: TensorInput, name: str = "matrix_transpose", conjugate: bool = False
) -> Tensor:
    """The tensor with its last two axes swapped."""
    with op_scope(name, "matrix_transpose", a):
        a = convert_to_tensor(a, name="a")
        shape = a.fact.with_rank_at_least(2)
        if shape is not None:
            order: TensorInput = [*range(len(shape) - 2), len(shape) - 1, len(shape) - 2]
        else:
            rank = sizes.rank(a)
            order = concat([build("Range", 0, rank - 2, 1), [rank - 1, rank - 2]], 0)
        return transpose(a, order, conjugate=conjugate)


signatures(
    {
        "[*s] -> [*s, *s]": "Diag",
        "[*b, n] -> [*b, n, n]": "MatrixDiag BatchMatrixDiag",
        "[*b, m, n], [], [] -> [*b, m, n]": "MatrixBandPart BatchMatrixBandPart",
    }
)
op_traits("Diag MatrixDiagV2 MatrixDiagV3", input_ranks={"diagonal": at_least(1)})
op_traits(
    "MatrixDiagV2 MatrixDiagV3 MatrixDiagPartV2 MatrixDiagPartV3 MatrixSetDiagV2 MatrixSetDiagV3",
    input_ranks={"k": range(2), "num_rows num_cols padding_value": 0},
)
op_traits("MatrixDiagV3", expands=True)
