from collections import Counter
from contextlib import contextmanager

import numpy as np

import tensorgraph as tg
from tensorgraph.graph.traversal import all_operations
from tests.reference import imported, tf


@contextmanager
def v1_control_flow(is_v1=True):
    was_v2 = tf.control_flow_v2_enabled()
    (tf.disable_control_flow_v2 if is_v1 else tf.enable_control_flow_v2)()
    try:
        yield
    finally:
        (tf.enable_control_flow_v2 if was_v2 else tf.disable_control_flow_v2)()


def built(make, v1=False, add_shapes=True):
    """Our graph of what `make` builds in TensorFlow. What it returns is named `y`."""
    with tf.Graph().as_default() as graph, v1_control_flow(v1):
        result = make()
        if result is not None:
            tf.identity(result, name="y")
    return tg.loads(graph.as_graph_def(add_shapes=add_shapes).SerializeToString())


def session(graph):
    """TensorFlow's, without its optimizer, which could hide what a transform broke."""
    config = tf.ConfigProto(allow_soft_placement=True)
    config.graph_options.rewrite_options.disable_meta_optimizer = True
    return tf.Session(graph=imported(tg.dumps(graph, "pb")), config=config)


def run(graph, fetches="y:0", **feeds):
    with session(graph) as opened:
        return opened.run(fetches, {f"{name}:0": value for name, value in feeds.items()})


def types(graph):
    return Counter(op.type for op in all_operations(graph))


def placeholder(*shape, name="x", dtype="float32"):
    return tf.placeholder(dtype, shape, name=name)


def sketch(*nodes):
    """A graph of float nodes, each written as `name Op input ...`."""
    graph = tg.Graph()
    for name, op_type, *inputs in map(str.split, nodes):
        attrs = {"dtype" if op_type == "Placeholder" else "T": tg.float32}
        data, waits = [i for i in inputs if i[0] != "^"], [i[1:] for i in inputs if i[0] == "^"]
        graph.add(
            op_type, data, {} if op_type == "NoOp" else attrs, name=name, control_inputs=waits
        )
    return graph


class OnCpu:
    """`tf.raw_ops` for channels-first ops, each as its channels-last form between transposes."""

    def __getattr__(self, op_type):
        def build(data_format, **arguments):
            rank = len(data_format)
            order = [0, *range(2, rank), 1]
            for name, value in arguments.items():
                if name in ("input", "value", "x", "out_backprop"):
                    arguments[name] = tf.transpose(value, order)
                elif name == "input_sizes":
                    arguments[name] = tf.gather(value, order)
                elif name in ("strides", "ksize", "dilations", "explicit_paddings"):
                    arguments[name] = np.reshape(value, (rank, -1))[order].ravel().tolist()
            result = getattr(tf.raw_ops, op_type)(
                data_format="".join(data_format[axis] for axis in order), **arguments
            )
            if isinstance(result, tuple):
                return tf.transpose(result[0], np.argsort(order)), *result[1:]
            return tf.transpose(result, np.argsort(order))

        return build
