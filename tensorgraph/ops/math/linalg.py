"""Inverses, solvers and decompositions of batches of matrices."""

from __future__ import annotations

from tensorgraph.builder import build, build_all
from tensorgraph.errors import GraphError
from tensorgraph.graph import Operation, Tensor, TensorInput
from tensorgraph.ops.arrays import eye, reshape
from tensorgraph.ops.arrays.sizes import dimension
from tensorgraph.ops.basics import cast
from tensorgraph.ops.math.casts import complex, imag, real
from tensorgraph.ops.math.gradient_helpers import conjugate, summed_to
from tensorgraph.ops.math.products import matmul
from tensorgraph.ops.rules.backprop_kernels import build_like
from tensorgraph.ops.rules.cotangents import shape_of
from tensorgraph.ops.rules.gradients import Gradients, gradient_rule
from tensorgraph.ops.rules.partial_values import smaller
from tensorgraph.ops.rules.shape_tables import signature_rule, signatures
from tensorgraph.registry.rules import Inferred, Node, shape_rule
from tensorgraph.registry.traits import op_traits
from tensorgraph.values import shapes
from tensorgraph.values.dims import Size, is_nonnegative, unnamed
from tensorgraph.values.shapes import Shape


def matrix_inverse(input: TensorInput, adjoint: bool = False, name: str | None = None) -> Tensor:
    """The inverse of each square matrix, or of its conjugate transpose if `adjoint`."""
    return build("MatrixInverse", input, adjoint=adjoint, name=name)


def matrix_determinant(input: TensorInput, name: str | None = None) -> Tensor:
    """The determinant of each square matrix."""
    return build("MatrixDeterminant", input, name=name)


def matrix_solve(
    matrix: TensorInput, rhs: TensorInput, adjoint: bool = False, name: str | None = None
) -> Tensor:
    """The `x` for which `matrix @ x` is `rhs`; with `adjoint`, for the conjugate transpose."""
    return build("MatrixSolve", matrix, rhs, adjoint=adjoint, name=name)


def matrix_triangular_solve(
    matrix: TensorInput,
    rhs: TensorInput,
    lower: bool = True,
    adjoint: bool = False,
    name: str | None = None,
) -> Tensor:
    """Like `matrix_solve`, but reads only the lower triangle of `matrix`, or the upper one."""
    return build("MatrixTriangularSolve", matrix, rhs, lower=lower, adjoint=adjoint, name=name)


def cholesky(input: TensorInput, name: str | None = None) -> Tensor:
    """The lower triangular square root `l` of each positive definite matrix `l @ adjoint(l)`."""
    return build("Cholesky", input, name=name)


op_traits("MatrixSolveLs", input_ranks={"l2_regularizer": 0})
signatures(
    {
        "[*b, n, n] -> [*b, n, n]": """Cholesky BatchCholesky MatrixInverse BatchMatrixInverse
            MatrixExponential MatrixLogarithm MatrixSquareRoot""",
        "[*b, n, n], [*b, n, n] -> [*b, n, n]": "CholeskyGrad BatchCholeskyGrad",
        "[*b, n, n] -> [*b]": "MatrixDeterminant BatchMatrixDeterminant",
        "[*b, n, n] -> [*b], [*b]": "LogMatrixDeterminant",
        "[*b, n, n] -> [*b, n, n], [*b, n]": "Lu",
        "[*b, n, n], [*b, n, k] -> [*b, n, k]": "MatrixSolve BatchMatrixSolve",
        "[*b, m, n], [*b, m, k] -> [*b, n, k]": "MatrixSolveLs BatchMatrixSolveLs",
        "[*b, 3, n], [*b, n, k] -> [*b, n, k]": "TridiagonalSolve",
        "[*b, 1, n], [*b, 1, n], [*b, 1, n], [*b, n, k] -> [*b, n, k]": "TridiagonalMatMul",
    }
)


@shape_rule("MatrixTriangularSolve BatchMatrixTriangularSolve BandedTriangularSolve")
def _triangular_solve(node: Node) -> Shape:
    matrix, rhs = (fact.with_rank_at_least(2) for fact in node.inputs)
    if matrix is None or rhs is None:
        return None
    rows = shapes.merge_dims(matrix[-1], rhs[-2], "the numbers of unknowns and of equations")
    if node.type != "BandedTriangularSolve":
        rows = shapes.merge_dims(rows, matrix[-2], "the sides of a square matrix")
    return (*(shapes.broadcast(matrix[:-2], rhs[:-2]) or ()), rows, rhs[-1])


@shape_rule("SelfAdjointEig BatchSelfAdjointEig")
def _self_adjoint_eig_v1(node: Node) -> Shape:
    shape = node.inputs[0].with_rank_at_least(2)
    if shape is None:
        return None
    side = shapes.merge_dims(shape[-2], shape[-1], "the sides of a square matrix")
    return (*shape[:-2], side + 1, side)


@shape_rule("Eig SelfAdjointEigV2 BatchSelfAdjointEigV2")
def _eigen(node: Node) -> Inferred:
    # Vectors that were not asked for have no shape to rely on.
    vectors = ", [*b, n, n]" if node.attrs["compute_v"] else ""
    return signature_rule(f"[*b, n, n] -> [*b, n]{vectors}")(node)


def _shorter(m: Size, n: Size) -> Size:
    side = smaller(m, n)
    return unnamed() if side is None else side


@shape_rule("Qr")
def _qr(node: Node) -> Inferred:
    shape = node.inputs[0].with_rank_at_least(2)
    if shape is None:
        return None
    *batch, m, n = shape
    inner = m if node.attrs["full_matrices"] else _shorter(m, n)
    return [(*batch, m, inner), (*batch, inner, n)]


@shape_rule("Svd BatchSvd")
def _svd(node: Node) -> Inferred:
    shape = node.inputs[0].with_rank_at_least(2)
    if shape is None:
        return None
    *batch, m, n = shape
    count, is_full = _shorter(m, n), node.attrs["full_matrices"]
    vectors = [(*batch, side, side if is_full else count) for side in (m, n)]
    # Of outputs that are not computed, TensorFlow infers one shape and its kernel gives another.
    return [(*batch, count), *(vectors if node.attrs["compute_uv"] else [])]


def _adjoint(x: Tensor) -> Tensor:
    return conjugate(build("Einsum", [x], equation="...ij->...ji"))


def _as_column(x: Tensor) -> Tensor:
    return build("ExpandDims", x, -1)


def _as_row(x: Tensor) -> Tensor:
    return build("ExpandDims", x, -2)


def _lower_half(x: Tensor) -> Tensor:
    """The lower triangle, with half of the diagonal."""
    return build("MatrixBandPart", x, -1, 0) - build("MatrixBandPart", x, 0, 0) * 0.5


def _or_zeros(gradient: Tensor | None, output: Tensor) -> Tensor:
    return build("ZerosLike", output) if gradient is None else gradient


@gradient_rule("MatrixInverse")
def _inverse_gradient(op: Operation, gradient: Tensor) -> Gradients:
    inverse, adjoint = op.output(), op.get_attr("adjoint")
    right = matmul(gradient, inverse, adjoint_a=adjoint, adjoint_b=not adjoint)
    return -matmul(inverse, right, adjoint_a=not adjoint)


@gradient_rule("MatrixDeterminant")
def _determinant_gradient(op: Operation, gradient: Tensor) -> Gradients:
    scale = gradient * conjugate(op.output())
    return _as_column(_as_column(scale)) * matrix_inverse(op.inputs[0], adjoint=True)


@gradient_rule("LogMatrixDeterminant")
def _log_determinant_gradient(op: Operation, d_sign: Tensor, gradient: Tensor) -> Gradients:
    if gradient.dtype.is_complex:
        # The logarithm is real, and the sign rotates with the determinant's angle.
        gradient = complex(real(gradient), imag(d_sign * conjugate(op.output())))
    return _as_column(_as_column(gradient)) * matrix_inverse(op.inputs[0], adjoint=True)


@gradient_rule("MatrixSolve MatrixTriangularSolve")
def _solve_gradient(op: Operation, gradient: Tensor) -> Gradients:
    matrix, adjoint = op.inputs[0], op.get_attr("adjoint")
    lower = None if op.type == "MatrixSolve" else op.get_attr("lower")
    options = {} if lower is None else {"lower": lower}
    d_rhs = build(op.type, matrix, gradient, adjoint=not adjoint, **options)
    left, right = (op.output(), d_rhs) if adjoint else (d_rhs, op.output())
    d_matrix = -matmul(left, right, adjoint_b=True)
    if lower is None:
        return d_matrix, d_rhs
    d_matrix = build("MatrixBandPart", d_matrix, *((-1, 0) if lower else (0, -1)))
    return summed_to(d_matrix, matrix), summed_to(d_rhs, op.inputs[1])


@gradient_rule("Cholesky")
def _cholesky_gradient(op: Operation, gradient: Tensor) -> Gradients:
    root = op.output()
    result = _lower_half(matmul(root, gradient, adjoint_a=True))
    result = (result + _adjoint(result)) * 0.5
    result = _adjoint(matrix_triangular_solve(root, result, adjoint=True))
    return matrix_triangular_solve(root, result, adjoint=True)


@gradient_rule("MatrixSquareRoot")
def _square_root_gradient(op: Operation, gradient: Tensor) -> Gradients:
    """The `x` for which `r @ x + x @ r` is the gradient, as one system in all of its entries."""
    r, shape = _adjoint(op.output()), shape_of(gradient)
    side = dimension(r, -1)
    unit = eye(side, dtype=r.dtype)
    left, right = (
        build("Einsum", [r, unit], equation=f"...{axes}->...ijkl") for axes in ("ik,jl", "lj,ik")
    )
    system = reshape(left + right, [-1, side * side, side * side])
    return reshape(matrix_solve(system, reshape(gradient, [-1, side * side, 1])), shape)


@gradient_rule("SelfAdjointEigV2", takes_none=True)
def _eigen_gradient(op: Operation, d_values: Tensor | None, d_vectors: Tensor | None) -> Gradients:
    has_vectors = op.get_attr("compute_v")
    values, vectors = op.outputs if has_vectors else build_all(op.type, op.inputs[0])
    inner = build("MatrixDiag", _or_zeros(d_values, values))
    if has_vectors and d_vectors is not None:
        gaps = _as_row(values) - _as_column(values)
        inner += build("DivNoNan", matmul(vectors, d_vectors, adjoint_a=True), gaps)
    full = matmul(vectors @ inner, vectors, adjoint_b=True)
    # Only the lower triangle is read, and it stands for the upper one too.
    return _lower_half(full + _adjoint(full))


@gradient_rule("Eig", takes_none=True)
def _general_eigen_gradient(
    op: Operation, d_values: Tensor | None, d_vectors: Tensor | None
) -> Gradients:
    (x,), has_vectors = op.inputs, op.get_attr("compute_v")
    values, vectors = op.outputs if has_vectors else build_like(op, "Eig", x, compute_v=True)
    inner = build("MatrixDiag", _or_zeros(d_values, values))
    if has_vectors and d_vectors is not None:
        along = matmul(vectors, d_vectors, adjoint_a=True)
        # The vectors keep a length of 1, so the part that would stretch them has no effect.
        stretch = cast(real(build("MatrixDiagPart", along)), along.dtype)
        along -= matmul(vectors, vectors * _as_row(stretch), adjoint_a=True)
        inner += build("DivNoNan", along, conjugate(_as_row(values) - _as_column(values)))
    result = matrix_solve(vectors, matmul(inner, vectors, adjoint_b=True), adjoint=True)
    return cast(result, x.dtype)


@gradient_rule("Qr")
def _qr_gradient(op: Operation, d_q: Tensor, d_r: Tensor) -> Gradients:
    (x,), (q, r) = op.inputs, op.outputs
    if op.get_attr("full_matrices") and not is_nonnegative(x.fact.dim(-1) - x.fact.dim(-2)):
        raise GraphError(
            f"{op.name!r} has a gradient only without `full_matrices`, as its input may have more "
            "rows than columns."
        )
    # The leading columns determine `q`. The other columns of a wide matrix are only rotated.
    side = dimension(r, -2)
    r, d_r, d_beyond = r[..., :side], d_r[..., :side], d_r[..., side:]
    d_q += matmul(x[..., side:], d_beyond, adjoint_b=True)
    lower = _lower_half(matmul(r, d_r, adjoint_b=True) - matmul(d_q, q, adjoint_a=True))
    scaled = _adjoint(d_q + q @ (lower + _adjoint(lower)))
    d_leading = _adjoint(matrix_triangular_solve(r, scaled, lower=False))
    return build("ConcatV2", [d_leading, q @ d_beyond], -1)


@gradient_rule("Svd", takes_none=True)
def _svd_gradient(op: Operation, d_values: Tensor | None, *d_vectors: Tensor | None) -> Gradients:
    (x,) = op.inputs
    is_square = x.fact.dim(-2) == x.fact.dim(-1)
    is_thin = op.get_attr("compute_uv") and (is_square or not op.get_attr("full_matrices"))
    s, u, v = op.outputs if is_thin else build_all("Svd", x)
    inner = build("MatrixDiag", _or_zeros(d_values, s))
    if not op.get_attr("compute_uv") or all(gradient is None for gradient in d_vectors):
        return matmul(u @ inner, v, adjoint_b=True)
    if not is_thin or s.dtype.is_complex:
        raise GraphError(
            f"The singular vectors of {op.name!r} have a gradient only for real matrices, and "
            "with `full_matrices` only for square ones."
        )
    du, dv = map(_or_zeros, d_vectors, (u, v))
    along_u, along_v = matmul(u, du, adjoint_a=True), matmul(v, dv, adjoint_a=True)
    row, column = _as_row(s), _as_column(s)
    turns = (along_u - _adjoint(along_u)) * row + column * (along_v - _adjoint(along_v))
    inner += build("DivNoNan", turns, row * row - column * column)
    # The parts of the gradients that point out of the spans of the vectors.
    beyond_u = build("DivNoNan", du - u @ along_u, row)
    beyond_v = build("DivNoNan", dv - v @ along_v, row)
    return matmul(u @ inner + beyond_u, v, adjoint_b=True) + matmul(u, beyond_v, adjoint_b=True)
