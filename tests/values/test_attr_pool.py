from hypothesis import given
from hypothesis import strategies as st

import tensorgraph as tg
from tensorgraph.proto import wire
from tests.reference import tf


def attr(name, **value):
    return tf.NodeDef(attr={name: tf.AttrValue(**value)}).SerializeToString()


def colocation(*names):
    return attr("_class", list={"s": [b"loc:@" + name for name in names]})


def graph_of(tails):
    heads = (
        tf.NodeDef(name=f"n{i}", op="Placeholder").SerializeToString() for i in range(len(tails))
    )
    return b"".join(wire.delimited(1, head + tail) for head, tail in zip(heads, tails))


def test_nodes_that_differ_in_colocation_alone_are_resolved_once():
    dtype = attr("dtype", type=tf.int8.as_datatype_enum)
    tails = [dtype + colocation(b"a"), colocation(b"other") + dtype, dtype]
    graph = tg.loads(graph_of(tails))
    assert len({id(op.resolved) for op in graph}) == 1
    assert [op.attrs.colocations for op in graph] == [["a"], ["other"], []]


def test_text_that_looks_like_a_colocation_is_not_cut_out():
    # Without the text, the string would end in the next attr's place, and leave sound fields.
    decoy = colocation(b"n0")
    hidden = attr("dtype", type=tf.int8.as_datatype_enum)
    tail = attr("_note", s=decoy) + attr("_fill", s=b"x" * (len(decoy) - 13)) + hidden
    (op,) = tg.loads(graph_of([tail]))
    assert op.resolved.values["_note"] == decoy
    assert op.outputs[0].dtype is tg.int8


FIELDS = st.one_of(
    st.lists(st.sampled_from([b"a", b"bb", b"c" * 108, b"d" * 109]), max_size=2).map(
        lambda names: colocation(*names)
    ),
    st.sampled_from([1, 3]).map(lambda number: attr("dtype", type=number)),
    st.just(attr("_note", s=colocation(b"a"))),
    st.just(tf.NodeDef(device="/cpu:0").SerializeToString()),
)


@given(st.lists(st.lists(FIELDS, max_size=4).map(b"".join), min_size=1, max_size=6))
def test_sharing_changes_nothing_that_protobuf_reads(tails):
    data = graph_of(tails)
    for op, node in zip(tg.loads(data, "pb"), tf.GraphDef.FromString(data).node, strict=True):
        assert op.device == node.device
        assert {name: op.attrs.proto(name).SerializeToString() for name in op.attrs} == {
            name: value.SerializeToString() for name, value in node.attr.items()
        }
        assert op.outputs[0].dtype.as_datatype_enum == node.attr["dtype"].type
