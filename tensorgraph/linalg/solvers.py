"""Linear systems, and functions of matrices."""

from __future__ import annotations

import numpy as np

from tensorgraph.builder import build, convert_alike, convert_to_tensor
from tensorgraph.builder.scopes import op_scope
from tensorgraph.control_flow import cond, while_loop
from tensorgraph.graph import Tensor, TensorInput
from tensorgraph.ops import arrays, math
from tensorgraph.ops.arrays.sizes import dimension
from tensorgraph.ops.basics import cast, constant, stop_gradient
from tensorgraph.values import dtypes


def cholesky_solve(chol: TensorInput, rhs: TensorInput, name: str | None = None) -> Tensor:
    """The `x` for which `a @ x` is `rhs`, given `cholesky(a)`."""
    with op_scope(name, "cholesky_solve", chol, rhs):
        chol, rhs = convert_alike(chol, rhs)
        halfway = math.matrix_triangular_solve(chol, rhs)
        return math.matrix_triangular_solve(chol, halfway, adjoint=True)


def lstsq(
    matrix: TensorInput,
    rhs: TensorInput,
    l2_regularizer: TensorInput = 0.0,
    fast: bool = True,
    name: str | None = None,
) -> Tensor:
    """The shortest `x` that brings `matrix @ x` closest to `rhs`.

    `fast` solves the normal equations, which needs full rank or a regularizer. Without it, any rank
    will do, but there is no regularizer and no gradient.
    """
    with op_scope(name, "matrix_solve_ls", matrix, rhs, l2_regularizer) as scope:
        a, b = convert_alike(matrix, rhs)
        if not fast:
            return build("MatrixSolveLs", a, b, 0.0, fast=False, name=scope)
        ridge = cast(convert_to_tensor(l2_regularizer, preferred_dtype=a.dtype), a.dtype)

        def solve(gram: Tensor, right: Tensor) -> Tensor:
            gram = arrays.matrix_set_diag(gram, arrays.matrix_diag_part(gram) + ridge)
            return cholesky_solve(math.cholesky(gram), right)

        def tall() -> Tensor:
            return solve(math.matmul(a, a, adjoint_a=True), math.matmul(a, b, adjoint_a=True))

        def wide() -> Tensor:
            return math.matmul(a, solve(math.matmul(a, a, adjoint_b=True), b), adjoint_a=True)

        is_tall = dimension(a, -2) >= dimension(a, -1)
        if isinstance(is_tall, bool):
            return tall() if is_tall else wide()
        return convert_to_tensor(cond(is_tall, tall, wide))


def sqrtm(input: TensorInput, name: str | None = None) -> Tensor:
    """The matrix whose product with itself is `input`."""
    return build("MatrixSquareRoot", input, name=name)


def logm(input: TensorInput, name: str | None = None) -> Tensor:
    """The inverse of `expm`, for complex matrices. It has no gradient."""
    return build("MatrixLogarithm", input, name=name)


def expm(input: TensorInput, name: str | None = None) -> Tensor:
    """The matrix exponential, by scaling and squaring a Taylor series."""
    with op_scope(name, "matrix_exponential", input):
        given = convert_to_tensor(input)
        # Each squaring doubles the rounding error, so all of it is done in double precision.
        a = cast(given, dtypes.complex128 if given.dtype.is_complex else dtypes.float64)
        norm = math.reduce_max(math.reduce_sum(math.abs(stop_gradient(a)), -2, True), -1, True)
        norm = arrays.where_v2(math.is_finite(norm), math.maximum(norm, 1), 1)
        halvings = math.ceil(math.log(norm) / np.log(2))
        a *= cast(0.5**halvings, a.dtype)
        series = unit = arrays.eye(dimension(a, -1), dtype=a.dtype)
        for power in range(18, 0, -1):
            series = unit + a @ series / power
        most = math.reduce_max(halvings)
        _, result = while_loop(
            lambda done, x: done < most,
            lambda done, x: (done + 1, x @ arrays.where_v2(done < halvings, x, unit)),
            (constant(0, dtypes.float64), series),
        )
        return arrays.reshape(cast(result, given.dtype), arrays.shape(given))
