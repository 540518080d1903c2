import numpy as np
import pytest

import tensorgraph as tg
from tests.ops.harness import check_program, fed

AT = [[0, 1], [0, 3], [2, 0], [2, 2]]


def other(api):
    return api.SparseTensor([[0, 1], [1, 1]], [0.5, -2.0], [3, 4])


def parts(api, result):
    if isinstance(result, list | tuple):
        return [parts(api, each) for each in result]
    if isinstance(result, api.SparseTensor):
        return [result.indices, result.values, result.dense_shape]
    return result


DIFFERENTIABLE = {
    "to_dense": lambda api, s, d: [api.sparse.to_dense(s), api.sparse.to_dense(s, 7.0)],
    "from_dense": lambda api, s, d: api.sparse.from_dense(api.nn.relu(d - 0.5)),
    "add": lambda api, s, d: [api.sparse.add(*pair) for pair in [(s, other(api)), (s, d), (d, s)]],
    "operators": lambda api, s, d: [s * d, s / d, api.cast(s, api.float64)],
    "matmul": lambda api, s, d: [
        api.sparse.matmul(s, d, adjoint_a=True),
        api.sparse.sparse_dense_matmul(s, d, adjoint_b=True),
        api.sparse.sparse_dense_matmul(d, s, adjoint_b=True),
    ],
    "softmax": lambda api, s, d: api.sparse.softmax(s),
    "reduce_sum": lambda api, s, d: [api.sparse.reduce_sum(s), api.sparse.reduce_sum(s, 1, True)],
    "reshape": lambda api, s, d: api.sparse.to_dense(api.sparse.reshape(s, [-1, 2])),
    "transpose": lambda api, s, d: [api.sparse.transpose(s), api.sparse.transpose(s, [0, 1])],
    "expand_dims": lambda api, s, d: [api.sparse.expand_dims(s, at) for at in (None, 0, 1, -2)],
    "slice": lambda api, s, d: api.sparse.slice(s, [0, 1], [3, 2]),
    "retain": lambda api, s, d: api.sparse.retain(s, [True, False, False, True]),
    "fill_empty_rows": lambda api, s, d: api.sparse.fill_empty_rows(s, 9.0),
    "reset_shape": lambda api, s, d: [api.sparse.reset_shape(s, to) for to in (None, [5, 5])],
    "segments": lambda api, s, d: [
        getattr(api.sparse, f"segment_{kind}")(d, [2, 0, 1], [0, 0, 2], num_segments=count)
        for kind in ("sum", "mean", "sqrt_n")
        for count in (None, 4)
    ],
}
OTHERS = {
    "extremes": lambda api, s, d: [
        api.sparse.maximum(s, other(api)),
        api.sparse.minimum(s, other(api)),
        api.sparse.reduce_max(s, 0),
    ],
    "concat": lambda api, s, d: [
        api.sparse.concat(1, [s, other(api)]),
        api.sparse.concat(-2, [s, api.sparse.eye(2)], None, True),
    ],
    "split": lambda api, s, d: api.sparse.split(sp_input=s, num_split=3, axis=1),
    "to_indicator": lambda api, s, d: api.sparse.to_indicator(s.with_values([3, 1, 0, 0]), 5),
    "shape": lambda api, s, d: api.shape(s),
    "eye": lambda api, s, d: api.sparse.eye(2, 3),
}


@pytest.mark.parametrize("name", [*DIFFERENTIABLE, *OTHERS])
def test_as_in_tensorflow(name):
    def program(api, values, dense):
        sparse = api.SparseTensor(AT, values, [3, 4])
        return parts(api, (DIFFERENTIABLE | OTHERS)[name](api, sparse, dense))

    order = int(name in DIFFERENTIABLE)
    check_program(program, fed(4), fed(3, 4), order=order, knowledge=["named"])


def test_feeding_and_fetching():
    with tg.Graph().as_default(), tg.Session() as session:
        x = tg.sparse.placeholder(tg.float32, [None, 2], name="x")
        dense = tg.sparse.to_dense(x)
        assert dense.shape.as_list() == [None, 2] and x.values.name == "x/values:0"
        for value in [tg.SparseTensorValue([[1, 0]], [3], [2, 2]), ([[1, 0]], [3], [2, 2])]:
            got = session.run({"twice": x * 2.0, "dense": dense}, {x: value})
            assert isinstance(got["twice"], tg.SparseTensorValue) and got["twice"].values == [6]
            np.testing.assert_array_equal(got["dense"], [[0, 0], [3, 0]])
        assert tg.sparse.placeholder(tg.int32, tg.constant([2, 3], tg.int64)).shape == [2, 3]
        assert x.eval({x: got["twice"]}).dense_shape.tolist() == [2, 2]


def test_mistakes():
    with tg.Graph().as_default():
        with pytest.raises(tg.errors.ShapeError, match="n values"):
            tg.SparseTensor(AT, [1.0], [3, 4])
        with pytest.raises(tg.Error, match="to_dense"):
            tg.exp(other(tg))
        with pytest.raises(tg.Error, match="from_dense"):
            tg.sparse.to_dense(tg.ones([2]))
