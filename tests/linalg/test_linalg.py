from functools import partial

import numpy as np

import tensorgraph as tg
from tests.ops.cases import calls, cases, program
from tests.ops.harness import Fed, check_program, fed, session_for

row = partial(calls, "linalg")
SQUARE = Fed(fed(2, 3, 3, dtype="float64").value + 2 * np.eye(3))
POSITIVE = Fed(SQUARE.value @ SQUARE.value.transpose(0, 2, 1))
TALL, WIDE = fed(2, 4, 3, dtype="float64"), fed(2, 3, 4, dtype="float64")
RANKED = {"knowledge": ("full", "partial")}
ROWS = [
    *row("adjoint", "x", fed(2, 3, dtype="complex64"), **RANKED),
    *row("trace det inv slogdet sqrtm diag diag_part", "x", SQUARE),
    *row("expm", "x * [[[3]], [[0.01]]]", SQUARE, knowledge=["full"]),
    *row("expm", "x", fed(2, 2, dtype="complex64"), order=0),
    *row("logm", "api.complex(x, x)", SQUARE, order=0),
    *row("lu", "x", SQUARE, order=0),
    *row("logdet eigvalsh eigh", "x", POSITIVE),
    *row("cholesky_solve solve triangular_solve", "x, y", POSITIVE, WIDE),
    *row("qr svd pinv", "x", TALL, knowledge=["full"]),
    *row("svd", "x, compute_uv=False", fed(2, 3, dtype="complex64"), order=0),
    *row("pinv matrix_rank", "x", Fed(np.float32([[1, 2], [2, 4], [0, 0]])), order=0),
    *row("pinv matrix_rank", "x, 0.4", TALL, order=0),
    *row("lstsq", "x, y", TALL, fed(2, 4, 1, dtype="float64"), **RANKED),
    *row("lstsq", "x, y, 0.5", WIDE, SQUARE, **RANKED),
    *row("lstsq", "x, y, fast=False", WIDE, SQUARE, order=0),
    *row("cross", "x, y", fed(2, 3), fed(2, 3, low=-1)),
    *row("matvec", "x, y", fed(2, 4, 3), fed(3)),
    *row("matvec", "x, y, transpose_a=True", fed(4, 3), fed(4)),
    *row("normalize", "x, 1, -1", fed(2, 3)),
]


@cases(ROWS)
def test_values_gradients_and_shapes_are_tensorflows(arguments, options):
    check_program(program(arguments[0]), *arguments[1:], **options)


def test_general_eigenvectors_are_only_scaled(graph):
    matrix = np.array([[0.0, -2.0], [1.0, 1.0]])
    tensors = [*tg.linalg.eig(matrix), tg.linalg.eigvals(matrix)]
    with session_for(graph) as session:
        values, vectors, alone = session.run([tensor.name for tensor in tensors])
    np.testing.assert_allclose(matrix @ vectors, vectors * values)
    np.testing.assert_allclose(alone, values)


def test_the_exponential_of_infinity_ends(graph):
    result = tg.linalg.expm([[np.inf]])
    with session_for(graph) as session:
        assert not np.isfinite(session.run(result.name)).any()
