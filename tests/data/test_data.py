import collections

import numpy as np
import pytest

import tensorgraph as tg
from tests.ops.harness import check_program, session_for
from tests.reference import tf

ROWS = np.arange(10.0).reshape(5, 2)
Pair = collections.namedtuple("Pair", "b a")


def drain(api, session, fetch):
    found = []
    with pytest.raises(api.errors.OutOfRangeError):
        while len(found) < 99:
            found.append(session.run(fetch))
    return found


def described(api, dataset):
    def describe(spec):
        return spec.dtype.name, None if spec.shape.rank is None else spec.shape.as_list()

    return tf.nest.map_structure(describe, dataset.element_spec)


def check(make):
    results = []
    for api in tg, tf:
        with api.Graph().as_default() as graph:
            dataset = make(api, api.data.Dataset)
            element = api.data.make_one_shot_iterator(dataset).get_next()
        with tg.Session(graph) if api is tg else session_for(graph) as session:
            results.append([described(api, dataset), drain(api, session, element)])
    assert results[0][1]
    np.testing.assert_equal(*results)


def ragged(api, D):
    return D.range(1, 6).map(lambda n: (api.range(n), {"n": n}))


def sparse(api):
    return api.SparseTensor([[0, 1], [2, 0], [2, 1]], [1, 2, 3], [3, 2])


PIPELINES = {
    "nests": lambda api, D: D.from_tensor_slices(
        ({"y": [1, 2], "x": ["a", "b"]}, Pair([1, 2], [3.0, 4.0]))
    ),
    "from_tensors": lambda api, D: D.from_tensors((ROWS, [1, 2])).repeat(2),
    "range": lambda api, D: D.range(9, 0, -2).skip(1).take(3).prefetch(api.data.AUTOTUNE).cache(),
    "map": lambda api, D: D.from_tensor_slices((ROWS, ROWS)).map(
        lambda a, b: [a + b, {"k": [a[0], 1]}]
    ),
    "named_tuple": lambda api, D: D.from_tensors(Pair(1, 2.0)).map(lambda pair: pair.a),
    "captures": lambda api, D: (lambda c: D.range(4).map(lambda n: (c[n], c), -1))(
        api.constant(ROWS)
    ),
    "cond": lambda api, D: D.range(4).map(
        lambda n: api.cond(n > 1, lambda: n, lambda: -n), 2, True
    ),
    "filter": lambda api, D: D.range(9).filter(lambda n: n % 3 > 0).take_while(lambda n: n < 6),
    "batch": lambda api, D: D.from_tensor_slices(ROWS).batch(2),
    "whole_batches": lambda api, D: D.from_tensor_slices(ROWS).batch(2, True, 2),
    "unbatch": lambda api, D: D.from_tensor_slices(ROWS).batch(2).unbatch().enumerate(5),
    "padded": lambda api, D: ragged(api, D).padded_batch(2),
    "padded_to": lambda api, D: ragged(api, D).padded_batch(
        2, ([6], {"n": []}), np.int64(-1), True
    ),
    "padded_with": lambda api, D: ragged(api, D).padded_batch(
        3, (api.TensorShape([None]), {"n": ()}), (api.constant(9, api.int64), {"n": np.int64(0)})
    ),
    "shuffle": lambda api, D: D.range(9).shuffle(5, seed=3).repeat(2),
    "same_shuffle": lambda api, D: D.range(9).shuffle(9, 0, False).repeat(2),
    "zip": lambda api, D: D.zip({"b": D.range(3), "a": (D.range(9).shard(2, 1), D.range(7))}),
    "concatenate": lambda api, D: D.from_tensors([1, 2]).concatenate(D.from_tensors([3])),
    "flat_map": lambda api, D: D.range(4).flat_map(lambda n: D.range(n).batch(2)),
    "interleave": lambda api, D: D.range(4).interleave(lambda n: D.from_tensors(n).repeat(3), 2, 2),
    "parallel": lambda api, D: D.range(4).apply(
        api.data.experimental.parallel_interleave(D.range, 2)
    ),
    "window": lambda api, D: D.range(6).window(3, 2).flat_map(lambda window: window.batch(3)),
    "group": lambda api, D: D.range(7).group_by_window(lambda n: n % 2, lambda _, w: w.batch(3), 3),
    "map_and_batch": lambda api, D: D.range(5).apply(
        api.data.experimental.map_and_batch(api.square, 2)
    ),
    "errors": lambda api, D: D.range(4).map(lambda n: 6 // (n - 1)).ignore_errors(),
    "sparse": lambda api, D: D.from_tensor_slices(sparse(api)).map(lambda row: row * 2).batch(2),
    "sparse_rows": lambda api, D: D.from_tensors((sparse(api), [1, 2, 3])).unbatch(),
}


@pytest.mark.parametrize("name", PIPELINES)
def test_as_in_tensorflow(name):
    check(PIPELINES[name])


def test_a_reduced_state_may_grow():
    def program(api, rows):
        dataset = api.data.Dataset.from_tensor_slices(rows)
        return dataset.reduce(ROWS[0], lambda kept, row: api.concat([kept, row], 0))

    check_program(program, ROWS, order=0, knowledge=["full"])


def test_files(tmp_path):
    for name in "ab":
        (tmp_path / f"{name}.txt").write_text(f"{name}1\n{name}2\n")
        with tg.io.TFRecordWriter(tmp_path / f"{name}.gz", "GZIP") as writer:
            writer.write(name)
            writer.write(name * 2)
    records = [str(tmp_path / f"{name}.gz") for name in "ab"]
    check(lambda api, D: api.data.TextLineDataset(D.list_files(f"{tmp_path}/*.txt", False)))
    check(lambda api, D: api.data.TFRecordDataset(records, "GZIP"))
    check(lambda api, D: api.data.TFRecordDataset(records, "GZIP", num_parallel_reads=2))
    check(lambda api, D: api.data.FixedLengthRecordDataset(str(tmp_path / "a.txt"), 2, 1, 1))


def test_an_initializable_iterator_takes_feeds_and_variables():
    with tg.Graph().as_default(), tg.Session() as session:
        rows, scale = tg.placeholder(tg.float32, ["n", 2]), tg.Variable(2.0)
        dataset = tg.data.Dataset.from_tensor_slices(rows).map(lambda row: row[0] * scale)
        with pytest.raises(tg.Error, match="make_initializable_iterator"):
            dataset.make_one_shot_iterator()
        iterator = dataset.make_initializable_iterator()
        element = iterator.get_next()
        session.run(scale.initializer)
        for count in 2, 3:
            session.run(iterator.initializer, {rows: ROWS[:count]})
            assert drain(tg, session, element) == [0, 4, 8][:count]


def test_an_iterator_keeps_its_place_while_the_graph_grows():
    with tg.Graph().as_default(), tg.Session() as session:
        element = tg.data.Dataset.range(5).make_one_shot_iterator().get_next()
        assert [session.run(element + offset) for offset in (0, 10, 20)] == [0, 11, 22]


def test_switching_between_datasets():
    with tg.Graph().as_default(), tg.Session() as session:
        first, second = (
            tg.data.Dataset.range(2).batch(1),
            tg.data.Dataset.range(5, 7).batch(2, True),
        )
        shared = tg.data.Iterator.from_structure(first.output_types, first.output_shapes)
        handle = tg.placeholder(tg.string, [])
        chosen = tg.data.Iterator.from_string_handle(handle, tg.int64, [None]).get_next()
        for dataset, expected in [(first, [[0], [1]]), (second, [[5, 6]])]:
            session.run(shared.make_initializer(dataset))
            np.testing.assert_equal(drain(tg, session, shared.get_next()), expected)
            fed = session.run(dataset.make_one_shot_iterator().string_handle())
            assert session.run(chosen, {handle: fed}).tolist() == expected[0]
        assert session.run(first.cardinality()) == 2
        assert session.run(second.get_single_element()).tolist() == [5, 6]


def test_tensorflow_runs_our_pipeline_and_check_passes_it():
    with tg.Graph().as_default() as graph:
        element = ragged(tg, tg.data.Dataset).padded_batch(2).make_one_shot_iterator().get_next()
    assert not list(tg.check(graph))
    with session_for(graph) as session:
        assert session.run(element[0].name).tolist() == [[0, 0], [0, 1]]


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda D: D.from_tensor_slices(([1, 2], [1])), "first axis"),
        (lambda D: D.from_tensor_slices(1), "first axis"),
        (lambda D: D.range(2).filter(lambda n: n), "must be a bool"),
        (lambda D: D.range(2).map(lambda n: None), "no `return`"),
        (lambda D: D.range(2).flat_map(lambda n: n), "needs a Dataset"),
        (lambda D: D.range(2).concatenate(D.from_tensors(1.0)), "must be alike"),
        (lambda D: D.from_tensors([1, 2]).padded_batch(2, [1]), "Cannot pad"),
        (lambda D: D.from_tensors((1, 2)).padded_batch(2, {"a": []}), "structure"),
        (lambda D: D.from_generator(list, tg.int32), "TFRecord"),
        (lambda D: list(D.range(2)), "make_one_shot_iterator"),
        (
            lambda D: tg.data.Iterator.from_structure(tg.int64, [2]).make_initializer(D.range(2)),
            "alike",
        ),
    ],
)
def test_mistakes(mistake, message):
    with tg.Graph().as_default(), pytest.raises(tg.Error, match=message):
        mistake(tg.data.Dataset)
