"""Products, traces and normalization."""

from __future__ import annotations

from tensorgraph.builder import build, convert_alike, convert_to_tensor
from tensorgraph.builder.scopes import op_scope
from tensorgraph.graph import Tensor, TensorInput
from tensorgraph.ops import arrays, math
from tensorgraph.ops.basics import cast


def adjoint(matrix: TensorInput, name: str | None = None) -> Tensor:
    """The conjugate transpose of each matrix."""
    return arrays.matrix_transpose(matrix, name or "adjoint", conjugate=True)


def trace(x: TensorInput, name: str | None = None) -> Tensor:
    """The sum of each matrix's diagonal."""
    with op_scope(name, "Trace", x) as scope:
        return math.reduce_sum(arrays.matrix_diag_part(x), -1, name=scope)


def cross(a: TensorInput, b: TensorInput, name: str | None = None) -> Tensor:
    """The cross product of the 3-vectors along the last axis."""
    return build("Cross", a, b, name=name)


def matvec(
    a: TensorInput,
    b: TensorInput,
    transpose_a: bool = False,
    adjoint_a: bool = False,
    a_is_sparse: bool = False,
    b_is_sparse: bool = False,
    name: str | None = None,
) -> Tensor:
    """Each matrix of `a` times the vector of `b`. Their batch dimensions broadcast."""
    with op_scope(name, "MatVec", a, b):
        a, b = convert_alike(a, b)
        product = math.matmul(
            a,
            arrays.expand_dims(b, -1),
            transpose_a,
            False,
            adjoint_a,
            False,
            a_is_sparse,
            b_is_sparse,
        )
        return arrays.squeeze(product, [-1])


def normalize(
    tensor: TensorInput,
    ord: str | float = "euclidean",
    axis: int | tuple[int, int] | None = None,
    name: str | None = None,
) -> tuple[Tensor, Tensor]:
    """The tensor divided by its `norm`, and that norm, which keeps the rank."""
    with op_scope(name, "normalize", tensor):
        tensor = convert_to_tensor(tensor)
        length = cast(math.norm(tensor, ord, axis, keepdims=True), tensor.dtype)
        return tensor / length, length
