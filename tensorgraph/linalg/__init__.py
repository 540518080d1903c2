"""Products, decompositions and solvers, for batches of matrices."""

from tensorgraph.exports import export_all
from tensorgraph.linalg.decompositions import (
    eig as eig,
    eigh as eigh,
    eigvals as eigvals,
    eigvalsh as eigvalsh,
    logdet as logdet,
    lu as lu,
    matrix_rank as matrix_rank,
    pinv as pinv,
    qr as qr,
    slogdet as slogdet,
    svd as svd,
)
from tensorgraph.linalg.products import (
    adjoint as adjoint,
    cross as cross,
    matvec as matvec,
    normalize as normalize,
    trace as trace,
)
from tensorgraph.linalg.solvers import (
    cholesky_solve as cholesky_solve,
    expm as expm,
    logm as logm,
    lstsq as lstsq,
    sqrtm as sqrtm,
)
from tensorgraph.ops import arrays as _arrays, math as _math
from tensorgraph.ops.arrays import eye as eye, matrix_transpose as matrix_transpose
from tensorgraph.ops.math import (
    cholesky as cholesky,
    einsum as einsum,
    global_norm as global_norm,
    matmul as matmul,
    norm as norm,
    tensordot as tensordot,
)
from tensorgraph.ops.nn.normalization import l2_normalize as l2_normalize

band_part = _arrays.matrix_band_part
diag = _arrays.matrix_diag
diag_part = _arrays.matrix_diag_part
set_diag = _arrays.matrix_set_diag
tensor_diag = _arrays.diag
tensor_diag_part = _arrays.diag_part
det = _math.matrix_determinant
inv = _math.matrix_inverse
solve = _math.matrix_solve
triangular_solve = _math.matrix_triangular_solve

export_all(globals())
