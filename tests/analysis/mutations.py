"""Graphs with one random edit, to compare what `check` says with what TensorFlow does.

`python -m tests.analysis.mutations FIRST LAST` prints the disagreements for those seeds.
A few graphs, such as that of seed 1172, crash TensorFlow: go on from the next seed.
"""

import random
import sys
from collections import Counter
from functools import cache

import numpy as np

import tensorgraph as tg
from tensorgraph.analysis.check.kernels import kernel_faults
from tensorgraph.runtime.op_lists import read_runtime
from tests.reference import imported, tf

FEED = np.linspace(0.1, 1, 48, dtype="float32").reshape(3, 4, 4)
DTYPES = [tf.float32, tf.float64, tf.float16, tf.int32, tf.int64, tf.bool, tf.string]
OP_TYPES = """Identity Exit Enter NextIteration LoopCond Tanh Neg Relu Softmax Shape AddV2 Mul
    MatMul Less Switch Merge Reshape Sum BiasAdd Transpose Tile ExpandDims""".split()


def layers(x):
    x = tf.nn.conv2d(x[..., None], np.ones([2, 2, 1, 2], "float32"), [1, 1, 1, 1], "SAME")
    x = tf.nn.max_pool2d(tf.nn.relu(tf.nn.bias_add(x, [1.0, 2.0])), 2, 2, "VALID")
    x = tf.reshape(x, [tf.shape(x)[0], 8]) @ np.ones([8, 3], "float32")
    return tf.nn.softmax(tf.concat([x, tf.transpose(tf.transpose(x))], 1))


def branches(x):
    x = tf.cond(tf.reduce_sum(x) > 0, lambda: tf.tanh(x) @ x, lambda: x * 2)
    index = tf.cast(tf.reduce_max(x), tf.int32)
    return tf.switch_case(index, [lambda: -x, lambda: tf.sin(x)])


def loops(x):
    def body(i, h):
        return i + 1, tf.while_loop(lambda j, g: j < 2, lambda j, g: (j + 1, g * x), [0, h])[1]

    return tf.while_loop(lambda i, h: i < 2, body, [0, x])[1]


def calls(x):
    flatten = tf.function(lambda x: tf.reshape(x, [tf.shape(x)[0], 16]), autograph=False)
    return tf.function(lambda x: tf.reduce_mean(flatten(x), 1), autograph=False)(x)


@cache
def originals():
    graphs, was_v2 = [], tf.control_flow_v2_enabled()
    builds = [(layers, 1), (calls, 1), (branches, 0), (branches, 1), (loops, 0), (loops, 1)]
    for build, is_v2 in builds:
        (tf.enable_control_flow_v2 if is_v2 else tf.disable_control_flow_v2)()
        with tf.Graph().as_default() as graph:
            tf.identity(build(tf.placeholder(tf.float32, [None, 4, 4], "x")), "y")
        graphs.append(graph.as_graph_def())
    (tf.enable_control_flow_v2 if was_v2 else tf.disable_control_flow_v2)()
    return graphs


def edit_inputs(rng, node, nodes):
    others = [name for other in nodes for name in other.input] or ["x"]
    how = (
        rng.choice(["rewire", "rewire", "drop", "add", "swap", "control"]) if node.input else "add"
    )
    if how == "rewire":
        node.input[rng.randrange(len(node.input))] = rng.choice(others)
    elif how == "drop":
        del node.input[rng.randrange(len(node.input))]
    elif how == "swap":
        node.input.reverse()
    else:
        node.input.append(rng.choice(others) if how == "add" else f"^{rng.choice(nodes).name}")
    return f"{how} inputs: {node.input}"


def edit_attr(rng, node, message):
    name = rng.choice(sorted(node.attr))
    attr, number = node.attr[name], rng.choice([-1, 0, 1, 2, 3, 5])
    kind = attr.WhichOneof("value")
    if kind == "type":
        attr.type = rng.choice(DTYPES).as_datatype_enum
    elif kind == "b":
        attr.b = not attr.b
    elif kind == "i":
        attr.i = number
    elif kind == "s":
        attr.s = rng.choice([b"", b"other", b"NCHW", b"VALID", b"while/while_context"])
    elif kind == "func":
        attr.func.name = rng.choice(message.library.function).signature.name
    elif kind == "tensor":
        value = tf.make_ndarray(attr.tensor)
        changed = rng.choice([value + 1, value - 1, value[None], np.append(value, value)])
        attr.tensor.CopyFrom(tf.make_tensor_proto(np.asarray(changed, value.dtype)))
    elif attr.list.i:
        attr.list.i[rng.randrange(len(attr.list.i))] = number
    elif attr.list.type:
        attr.list.type[-1] = rng.choice(DTYPES).as_datatype_enum
    else:
        del node.attr[name]
    return f"attr {name}: {' '.join(str(node.attr.get(name)).split())[:90]}"


def edit_signature(rng, function):
    args = rng.choice([function.signature.input_arg, function.signature.output_arg])
    if rng.random() < 0.5:
        args.add(name="extra", type=args[0].type)
        if args is function.signature.output_arg:
            function.ret["extra"] = function.ret[args[0].name]
    else:
        rng.choice(args).type = rng.choice(DTYPES).as_datatype_enum
    return f"signature of {function.signature.name}"


def mutated(seed):
    """A GraphDef and what was done to it."""
    rng, message = random.Random(seed), tf.GraphDef()
    message.CopyFrom(rng.choice(originals()))
    functions = message.library.function
    if functions and rng.random() < 0.15:
        return message, edit_signature(rng, rng.choice(functions))
    nodes = rng.choice(
        [message.node, rng.choice(functions).node_def] if functions else [message.node]
    )
    node = rng.choice([node for node in nodes if node.name != "x"])
    place, chance = f"{node.op} {node.name}", rng.random()
    if chance < 0.4:
        return message, f"{place}: {edit_inputs(rng, node, nodes)}"
    if chance < 0.8 and node.attr:
        return message, f"{place}: {edit_attr(rng, node, message)}"
    node.op = rng.choice(OP_TYPES)
    return message, f"{place}: op {node.op}"


def failure(message):
    """Why TensorFlow refuses a graph for each of two feeds, or None."""
    config = tf.ConfigProto(operation_timeout_in_ms=500)
    for feed in FEED, -FEED[:2]:
        try:
            with tf.Session(graph=imported(message.SerializeToString()), config=config) as session:
                session.run("y:0", {"x:0": feed})
            return None
        except (ValueError, tf.errors.OpError) as error:
            reason = getattr(error, "message", str(error))
    return " ".join(reason.split())


@cache
def runtime():
    return read_runtime(tg.library_info().path)


def faults(message):
    graph = tg.loads(message.SerializeToString(), "pb")
    return tg.check(graph).faults or list(kernel_faults(graph, *runtime()))


def main(first, last):
    counts = Counter()
    for seed in range(first, last):
        message, change = mutated(seed)
        found, reason = faults(message), failure(message)
        counts["fails" if reason else "runs", "faulted" if found else "passed"] += 1
        if bool(found) != bool(reason):
            verdict = f"MISSED {reason[:220]}" if reason else f"RUNS {found[0]}"
            print(seed, change, verdict, sep=" | ", flush=True)
    print(dict(counts))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
