from functools import partial

import numpy as np
import pytest

import tensorgraph as tg
from tests.ops.cases import calls, cases, program
from tests.ops.harness import Fed, check_program, fed, ints, longs, session_for

row = partial(calls, "math")
X, SIGNED = fed(2, 3), fed(2, 3, low=-3, high=3)
SOME_ZEROS = Fed(np.float32([[0, 1, 2], [3, 0, 0]]))
COMPLEX = fed(2, 3, dtype="complex64")
ROWS = [
    *row("rint erfinv erfcinv ndtri bessel_i0 bessel_i1 bessel_i0e bessel_i1e lbeta", "x", X),
    *row("log_sigmoid", "x * 40", SIGNED),
    *row("angle", "x", SIGNED, order=0),
    *row("angle", "x", COMPLEX),
    *row("reciprocal_no_nan zero_fraction", "x", SOME_ZEROS),
    *row("xdivy xlogy xlog1py", "x, y", X, fed(3)),
    *row("divide_no_nan multiply_no_nan", "x, y", fed(3), SOME_ZEROS),
    *row("igamma igammac nextafter", "x, y", X, fed(3)),
    *row("polygamma zeta", "2.0, x + 1", X),
    *row("betainc", "2.0, 3.0, x", X),
    *row("scalar_mul", "2.0, x", X),
    *row("accumulate_n", "[x, y], [2, 3], api.float32", X, SIGNED),
    *row("polyval", "[2.0, y, -1.0], x", X, fed(3)),
    *row("polyval", "[], x", X),
    *row("reduce_variance reduce_std reduce_euclidean_norm", "x", X),
    *row("reduce_variance reduce_std reduce_euclidean_norm", "x, -1, True", X),
    *row("reduce_variance", "x, [0]", COMPLEX),
    *row("count_nonzero", "x, 1, True, api.float32", SOME_ZEROS),
    *row("count_nonzero", "['', 'a', '0']"),
    *row("count_nonzero", "x > 0", SIGNED),
    *row("cumulative_logsumexp", "x, 1, reverse=True", SIGNED),
    *row("unsorted_segment_sqrt_n", "x, y, 3", fed(4, 2), ints(0, 2, 2, 2)),
    *row("is_non_decreasing is_strictly_increasing", "x", ints(1, 1, 2)),
    *row("is_non_decreasing is_strictly_increasing", "x", ints()),
    *row("bincount", "x", ints(1, 1, 4)),
    *row("bincount", "x, minlength=2, dtype=api.int64", ints()),
    *row("bincount", "x, y, 1, 3", ints(1, 1, 4), fed(3), order=0),
    *row("confusion_matrix", "x, y", ints(1, 1, 3), longs([1, 1, 0])),
    *row(
        "confusion_matrix", "x, y, 4, api.float32, weights=z", ints(1, 1, 3), ints(1, 1, 0), fed(3)
    ),
]


@cases(ROWS)
def test_values_gradients_and_shapes_are_tensorflows(arguments, options):
    check_program(program(arguments[0]), *arguments[1:], **options)


def test_rows_are_counted_on_their_own(graph):
    counts = tg.math.bincount([[0, 2, 2], [1, 1, 1]], axis=-1, binary_output=True)
    with session_for(graph) as session:
        assert session.run(counts.name).tolist() == [[1, 0, 1], [0, 1, 0]]


def test_a_scaled_sparse_gradient_stays_sparse(graph):
    rows = tg.IndexedSlices(tg.ones([1, 2]), tg.constant([3]), tg.constant([5, 2]))
    assert tg.math.scalar_mul(2, rows).indices is rows.indices


def test_integers_have_no_variance(graph):
    with pytest.raises(tg.Error, match="needs floats"):
        tg.math.reduce_std([1, 2])
