"""Decompositions of batches of matrices, and the determinants and ranks that follow from them."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from tensorgraph.builder import build, build_all, convert_to_tensor
from tensorgraph.builder.scopes import op_scope
from tensorgraph.graph import Tensor, TensorInput
from tensorgraph.ops import arrays, math
from tensorgraph.ops.basics import cast, dtype_of
from tensorgraph.ops.math.casts import complex_dtype
from tensorgraph.values import dtypes
from tensorgraph.values.dtypes import DTypeLike


class Qr(NamedTuple):
    """The result of `qr`."""

    q: Tensor
    r: Tensor


class Lu(NamedTuple):
    """The result of `lu`."""

    lu: Tensor
    p: Tensor


class LogDeterminant(NamedTuple):
    """The result of `slogdet`."""

    sign: Tensor
    log_abs_determinant: Tensor


def qr(input: TensorInput, full_matrices: bool = False, name: str | None = None) -> Qr:
    """An orthonormal `q` and an upper triangular `r` whose product is `input`."""
    return Qr(*build_all("Qr", input, full_matrices=full_matrices, name=name))


def lu(
    input: TensorInput, output_idx_type: DTypeLike = dtypes.int32, name: str | None = None
) -> Lu:
    """Both triangular factors in one matrix, and the order of the rows that they give."""
    return Lu(*build_all("Lu", input, output_idx_type=output_idx_type, name=name))


def svd(
    tensor: TensorInput,
    full_matrices: bool = False,
    compute_uv: bool = True,
    name: str | None = None,
) -> Tensor | tuple[Tensor, Tensor, Tensor]:
    """`s, u, v`, for which `u @ diag(s) @ adjoint(v)` is `tensor`; without `compute_uv`, `s`."""
    s, u, v = build_all(
        "Svd", tensor, full_matrices=full_matrices, compute_uv=compute_uv, name=name
    )
    return (math.real(s), u, v) if compute_uv else math.real(s)


def eigh(tensor: TensorInput, name: str | None = None) -> tuple[Tensor, Tensor]:
    """The rising eigenvalues of a self-adjoint matrix, and its eigenvectors as columns."""
    values, vectors = build_all("SelfAdjointEigV2", tensor, name=name)
    return values, vectors


def eigvalsh(tensor: TensorInput, name: str | None = None) -> Tensor:
    """The eigenvalues of `eigh`."""
    return build("SelfAdjointEigV2", tensor, compute_v=False, name=name)


def eig(tensor: TensorInput, name: str | None = None) -> tuple[Tensor, Tensor]:
    """The complex eigenvalues of any square matrix, and its eigenvectors as columns."""
    values, vectors = build_all("Eig", tensor, Tout=complex_dtype(dtype_of(tensor)), name=name)
    return values, vectors


def eigvals(tensor: TensorInput, name: str | None = None) -> Tensor:
    """The eigenvalues of `eig`."""
    return build("Eig", tensor, compute_v=False, Tout=complex_dtype(dtype_of(tensor)), name=name)


def slogdet(input: TensorInput, name: str | None = None) -> LogDeterminant:
    """The determinant's sign, and the logarithm of its magnitude."""
    return LogDeterminant(*build_all("LogMatrixDeterminant", input, name=name))


def logdet(matrix: TensorInput, name: str | None = None) -> Tensor:
    """The logarithm of a positive definite matrix's determinant."""
    with op_scope(name, "logdet", matrix):
        pivots = math.real(arrays.matrix_diag_part(math.cholesky(matrix)))
        return math.reduce_sum(math.log(pivots), -1) * 2


def matrix_rank(
    a: TensorInput, tol: TensorInput | None = None, *, name: str | None = None
) -> Tensor:
    """How many singular values are above `tol`, which is by default their rounding error."""
    with op_scope(name, "matrix_rank", a, tol):
        a = convert_to_tensor(a, preferred_dtype=dtypes.float32)
        s = math.real(build("Svd", a, compute_uv=False))
        tol = _rounding_error(a) * math.reduce_max(s, -1, True) if tol is None else tol
        return math.reduce_sum(cast(s > tol, dtypes.int32), -1)


def pinv(a: TensorInput, rcond: TensorInput | None = None, *, name: str | None = None) -> Tensor:
    """The pseudo-inverse. Singular values up to `rcond` times the largest count as 0."""
    with op_scope(name, "pinv", a, rcond):
        a = convert_to_tensor(a)
        s, u, v = build_all("Svd", a)
        s = math.real(s)
        cutoff = math.reduce_max(s, -1) * (10 * _rounding_error(a) if rcond is None else rcond)
        kept = cast(s > arrays.expand_dims(cutoff, -1), s.dtype)
        inverted = cast(math.div_no_nan(kept, s * kept), a.dtype)
        return math.matmul(v * arrays.expand_dims(inverted, -2), u, adjoint_b=True)


def _rounding_error(a: Tensor) -> Tensor:
    """That of a singular value, relative to the largest."""
    dtype = a.dtype.real_dtype
    return cast(math.reduce_max(arrays.shape(a)[-2:]), dtype) * float(np.finfo(dtype.numpy).eps)
