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


def test_nodes_with_equal_attrs_are_resolved_once():
    int8, int32 = (attr("dtype", type=each.as_datatype_enum) for each in (tf.int8, tf.int32))
    first, other, second = tg.loads(graph_of([int8, int32, int8]))
    assert first.resolved is second.resolved is not other.resolved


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
