import shutil

import pytest
import tensorflow as tf

import tensorgraph as tg
from tensorgraph.cli import main

v1 = tf.compat.v1


def details(a, b, **options):
    found = tg.diff(tg.load_model(a), tg.load_model(b), **options)
    return [(each.kind, each.detail) for each in found if not each.is_note]


def export_table(path, entries, is_dense=False):
    module, tables = tf.Module(), tf.lookup.experimental
    if is_dense:
        module.table = tables.DenseHashTable(tf.int64, tf.float32, -1.0, -1, -2, 8)
    else:
        module.table = tables.MutableHashTable(tf.int64, tf.float32, -1.0)
    for key, value in entries.items():
        module.table.insert(tf.constant([key], tf.int64), [value])
    module.table.remove(tf.constant([99], tf.int64))
    find = tf.function(module.table.lookup, [tf.TensorSpec([None], tf.int64)], autograph=False)
    tf.saved_model.save(module, str(path), find)
    return path


@pytest.mark.parametrize("is_dense", [False, True])
def test_the_contents_of_tables_count_but_not_their_order(tmp_path, is_dense):
    a = export_table(tmp_path / "a", {1: 1.0, 9: 2.0, 17: 3.0}, is_dense)
    b = export_table(tmp_path / "b", {99: 0.0, 17: 3.0, 9: 2.0, 1: 1.0}, is_dense)
    c = export_table(tmp_path / "c", {1: 1.0, 9: 2.5, 4: 3.0}, is_dense)
    assert details(a, b) == []
    assert details(a, c, tolerance=0.5) == [("table", "keys: 1 added, 1 removed")]
    assert "by at most 0.5" in details(a, c)[1][1]


def export_v1(path, main_op=0, factors=(1.0, 2.0), method="predict", loss="x"):
    builder = v1.saved_model.Builder(str(path))
    for tags, factor in zip((["serve"], ["serve", "gpu"]), factors):
        with tf.Graph().as_default() as graph, v1.Session() as session:
            x, v = v1.placeholder(tf.float32, [1], "x"), v1.Variable(1.0, name="v")
            signature = v1.saved_model.predict_signature_def({"x": x}, {"y": x * v * factor})
            signature.method_name = method if len(tags) == 1 else ""
            ops = tf.group(v.assign(100.0), name="a"), tf.no_op("b")
            session.run(v.initializer)
            if len(tags) == 1:
                graph.add_to_collection("losses", graph.get_operation_by_name(loss))
                builder.add_meta_graph_and_variables(
                    session, tags, {"s": signature}, main_op=ops[main_op]
                )
            else:
                builder.add_meta_graph(tags, {"s": signature})
    builder.save()
    return path


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ({"main_op": 1}, "initializers ['a'] -> ['b']"),
        ({"factors": [1.0]}, "MetaGraph ['gpu', 'serve'] removed"),
        ({"factors": [1.0, 3.0]}, "in the MetaGraph ['gpu', 'serve']: ~ mul_1/y: value 2. -> 3."),
        ({"method": "classify"}, "signature s differs in method name"),
        ({"loss": "v"}, "collection losses differs"),
    ],
)
def test_the_rest_of_a_meta_graph_counts(tmp_path, change, expected):
    found = details(export_v1(tmp_path / "a"), export_v1(tmp_path / "b", **change))
    assert found[0][1].startswith(expected)


def test_tags_missing_values_and_extra_assets_count(tmp_path):
    a, b = export_v1(tmp_path / "a"), export_v1(tmp_path / "b")
    assert details(a, b) == []
    (b / "assets.extra").mkdir()
    (b / "assets.extra" / "warmup").write_text("requests")
    assert details(a, b) == [("asset", "the file assets.extra/warmup differs")]
    model = tg.load_model(a)
    edited = model.copy()
    edited.tags, edited.variables = ("train",), {}
    assert [each.detail for each in tg.diff(model, edited)] == [
        "tags ['serve'] -> ['train']",
        "value removed",
    ]


def test_state_that_only_the_restore_op_knows_counts(tmp_path):
    for name, value in ("a", 1.0), ("b", 2.0):
        with tf.Graph().as_default() as graph:
            v = v1.Variable(value, name="v")
            saver = v1.train.Saver()
            # With arithmetic on the way, the checkpoint's value is no longer the variable's.
            (assign,) = graph.get_operation_by_name("save/restore_all").control_inputs
            assign._update_input(1, -assign.inputs[1])
        with v1.Session(graph=graph) as session:
            session.run(v.initializer)
            saver.save(session, str(tmp_path / name))
    ((_, detail),) = details(tmp_path / "a", tmp_path / "b")[1:]
    assert detail.startswith("the checkpoint's v 1. -> 2.")


def export_functions(path, vocabulary, factor=2.0):
    module = tf.Module()
    module.w = tf.Variable([1.0, 2.0])
    lines = tf.lookup.TextFileInitializer(str(vocabulary), tf.string, -2, tf.int64, -1)
    module.words = tf.lookup.StaticHashTable(lines, -1)
    module.pairs = tf.lookup.StaticHashTable(tf.lookup.KeyValueTensorInitializer([1], [2]), -1)
    doubled = tf.custom_gradient(lambda x: (x * 2, lambda g: g))
    inner = tf.function(lambda x: doubled(x * module.w), autograph=False)

    def serve(x, word):
        x = tf.cond(x[0] > 0, lambda: inner(x), lambda: x)
        x = tf.while_loop(lambda i, x: i < 2, lambda i, x: (i + 1, inner(x)), [0, x])[1]
        return x, module.words.lookup(word), module.pairs.lookup(tf.constant(1))

    specs = [tf.TensorSpec([2]), tf.TensorSpec([], tf.string)]
    module.serve = tf.function(serve, specs, autograph=False)
    module.uncalled = tf.function(lambda x: x * factor, autograph=False)
    for size in 1, 2:
        module.uncalled.get_concrete_function(tf.TensorSpec([size]))
    tf.saved_model.save(module, str(path), module.serve)
    return path


def test_counters_in_generated_names_do_not_count(tmp_path, capsys):
    vocabulary = tmp_path / "words.txt"
    vocabulary.write_text("a\nb\n")
    a, b = (export_functions(tmp_path / name, vocabulary) for name in "ab")
    assert details(a, b) == []
    assert main(["diff", str(a), str(b)]) == 0
    assert len(capsys.readouterr().out.splitlines()) == 2
    c = export_functions(tmp_path / "c", vocabulary, factor=3.0)
    assert [kind for kind, _ in details(a, c)] == ["weights"] * 2
    shutil.copy(__file__, b / "assets" / "words.txt")
    assert details(a, b) == [("asset", "the file words.txt differs")]


def test_tables_that_come_to_share_a_name_differ():
    def tables(*names):
        graph = tg.Graph()
        for name in names:
            attrs = {"key_dtype": tg.int64, "value_dtype": tg.int64, "shared_name": name}
            graph.add("HashTableV2", attrs=attrs)
        return graph

    assert not tg.diff(tables("table_1", "table_2"), tables("table_2", "table_3"))
    assert tg.diff(tables("table_1", "table_2"), tables("table_2", "table_2"))
    assert tg.diff(tables("table_1"), tables("words_1"))
