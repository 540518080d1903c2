"""Models that must mean the same to us and to TensorFlow.js.

Each of `WRITTEN` returns a model, its feeds and its outputs. Each of `CONVERTED` writes a model as
TensorFlow.js's converter does, and returns its feeds and its outputs.
"""

import base64
import json

import numpy as np
import tensorflow as tf

import tensorgraph as tg

v1 = tf.compat.v1


def random(*shape):
    return np.random.default_rng(shape).normal(size=shape).astype("float32")


def built(build, feeds):
    """The model that `build` makes of placeholders, and the results that TensorFlow gives."""
    with tf.Graph().as_default() as graph, v1.Session() as session:
        arrays = {name: np.asarray(value) for name, value in feeds.items()}
        inputs = {
            name: v1.placeholder(tf.string if a.dtype.kind == "U" else a.dtype, a.shape, name)
            for name, a in arrays.items()
        }
        outputs = build(**inputs)
        session.run(v1.tables_initializer())
        results = session.run(outputs, {inputs[name]: feeds[name] for name in feeds})
    graph_def = graph.as_graph_def()
    meta = v1.train.export_meta_graph(graph_def=graph_def, graph=graph, strip_default_attrs=True)
    names = {f"y{index}": output.name for index, output in enumerate(outputs)}
    return tg.Model(tg.loads(meta), list(feeds), names), feeds, results


def convolution_without_default_attrs():
    return built(
        lambda x: [tf.nn.relu(tf.nn.conv2d(x, random(3, 3, 2, 4), 2, "SAME") + random(4))],
        {"x": random(1, 5, 5, 2)},
    )


def weight_across_shards():
    return built(lambda x: [tf.gather(random(1100, 1000), x)[:, -3:]], {"x": [0, 1099]})


def every_dtype():
    def build(x):
        return [
            x + tf.constant([-(2**31) + 5, 7], tf.int64),
            tf.where([True, False], x, -x),
            tf.cast(x, tf.float64) * 0.5,
            tf.cast(tf.constant([3, 255], tf.uint8), tf.int64) + x,
            tf.cast(x, tf.float32) + tf.constant(2.0, shape=[2]),
            tf.reshape([["", "two", "é"]], [3]),
        ]

    return built(build, {"x": [1, 2]})


def outputs_of_one_node():
    return built(lambda x: list(tf.math.top_k(x, 2)), {"x": random(5)})


def control_input_of_a_list_op():
    def build(x):
        with tf.control_dependencies([x * 5]):
            return [tf.add_n([x, x]), tf.concat([x, x], 0)]

    return built(build, {"x": random(2)})


def functions_with_like_names():
    def build(x):
        def step(i, total):
            best = tf.cast(tf.math.top_k(total, 3).indices, tf.float32)
            return i + 1, total * tf.constant(2.0, name="c") + best

        total = tf.while_loop(lambda i, _: i < 3, step, [0, x + tf.constant(7.0, name="c")])[1]
        return [tf.cond(x[0] > 0, lambda: total * 3.0, lambda: total * 5.0)]

    return built(build, {"x": random(3)})


def table():
    def build(x):
        pairs = tf.lookup.KeyValueTensorInitializer(["a", "b"], tf.constant([4, 5], tf.int64))
        return [tf.lookup.StaticHashTable(pairs, -1).lookup(x)]

    return built(build, {"x": ["b", "z", "a"]})


WRITTEN = [
    convolution_without_default_attrs,
    weight_across_shards,
    every_dtype,
    outputs_of_one_node,
    control_input_of_a_list_op,
    functions_with_like_names,
    table,
]

FLOAT, INT32, STRING = ({"type": f"DT_{name}"} for name in ("FLOAT", "INT32", "STRING"))


def text(value):
    return base64.b64encode(value.encode()).decode()


def node(name, op, *inputs, **attrs):
    return {"name": name, "op": op, "input": list(inputs), "attr": attrs}


def const(name, dtype=FLOAT):
    return node(name, "Const", dtype=dtype, value={"tensor": {"dtype": dtype["type"]}})


def weight(name, array, **spec):
    return {"name": name, "shape": array.shape, "dtype": array.dtype.name} | spec, array.tobytes()


def write_model(folder, nodes, weights, outputs=("y",), topology=None, **parts):
    """A model.json with two shards, cut inside a weight."""
    data = b"".join(content for _, content in weights)
    (folder / "a.bin").write_bytes(data[:5])
    (folder / "b.bin").write_bytes(data[5:])
    document = {
        "modelTopology": {"node": nodes, "versions": {}} | (topology or {}),
        "signature": {"outputs": {name: {"name": f"{name}:0"} for name in outputs}},
        "weightsManifest": [{"paths": ["a.bin", "b.bin"], "weights": [w for w, _ in weights]}],
    }
    (folder / "model.json").write_text(json.dumps(document | parts))
    return folder / "model.json"


def fused(name, op, inputs, steps, **attrs):
    listed = {"list": {"s": list(map(text, steps))}}
    return node(
        name, op, *inputs, T=FLOAT, fused_ops=listed, num_args={"i": len(inputs) - 2}, **attrs
    )


def fused_ops(folder):
    x, w, d, b, a, m = (
        random(*s) for s in ((1, 4, 4, 2), (3, 3, 2, 2), (2, 2, 2, 1), [2], (1, 1, 2), (2, 2))
    )
    window = {
        "strides": {"list": {"i": [1, 2, 2, 1]}},
        "dilations": {"list": {"i": [1, 1, 1, 1]}},
        "padding": {"s": text("SAME")},
        "data_format": {"s": list(b"NHWC")},
    }
    leaky = {"leakyrelu_alpha": {"f": 0.3}, "transpose_b": {"b": True}}
    results = [
        fused("y0", "_FusedConv2D", "xwba", ["BiasAdd", "Prelu"], **window),
        fused("y1", "FusedDepthwiseConv2dNative", "xdb", ["BiasAdd", "Relu6"], **window),
        fused("y2", "FusedDepthwiseConv2dNative", "xd", ["NoOp", "Elu"], **window),
        fused("y3", "_FusedMatMul", "mmb", ["BiasAdd", "LeakyRelu"], **leaky),
        node("y4", "Prelu", "x", "a"),
    ]
    nodes = [node("x", "Placeholder", dtype=FLOAT), *map(const, "wdbam"), *results]
    weights = list(map(weight, "wdbam", (w, d, b, a, m)))
    write_model(folder, nodes, weights, [each["name"] for each in results])
    convolved = tf.nn.conv2d(x, w, 2, "SAME") + b
    depthwise = tf.nn.depthwise_conv2d(x, d, [1, 2, 2, 1], "SAME")
    return {"x": x}, [
        np.where(convolved > 0, convolved, a * convolved),
        tf.nn.relu6(depthwise + b),
        tf.nn.elu(depthwise),
        tf.nn.leaky_relu(m @ m.T + b, 0.3),
        np.where(x > 0, x, a * x),
    ]


def quantized_weights(folder):
    def quantized(name, codes, kind, dtype="float32", **scale):
        return weight(
            name, np.array(codes, kind), dtype=dtype, quantization={"dtype": kind} | scale
        )

    weights = [
        quantized("a", [0, 255], "uint8", scale=2, min=-1),
        quantized("b", [1, 65535], "uint16", scale=0.25, min=1.0),
        quantized("c", [0.5, -3], "float16"),
        quantized("d", [1, 9], "uint8", "int32", scale=0.5, min=-2),
    ]
    nodes = [node("x", "Placeholder", dtype=FLOAT), *map(const, "abc"), const("d", INT32)]
    nodes += [node("e", "Cast", "d", SrcT=INT32, DstT=FLOAT)]
    nodes += [node(f"y{name}", "Add", "x", name, T=FLOAT) for name in "abce"]
    write_model(folder, nodes, weights, ["ya", "yb", "yc", "ye"])
    return {"x": 0.0}, [[-1, 509], [1.25, 16384.75], [0.5, -3], [-1, 3]]


def captured_table(folder):
    resource, types = {"type": "DT_RESOURCE"}, {"Tin": STRING, "Tout": INT32}
    nodes = [
        node("x", "Placeholder", dtype=STRING),
        node("unknown", "Placeholder", dtype=resource),
        const("default", INT32),
        node("y", "LookupTableFindV2", "unknown", "x", "default", **types),
        node("Identity", "Identity", "y", T=INT32),
    ]
    initializer = [
        const("keys", STRING),
        const("values", INT32),
        node("table", "HashTableV2", key_dtype=STRING, value_dtype=INT32),
        node("import", "LookupTableImportV2", "table", "keys", "values", **types),
        node("Identity", "Identity", "table", "^import", T=resource),
    ]
    weights = [
        ({"name": "keys", "shape": [2], "dtype": "string"}, b"\1\0\0\0a\2\0\0\0bc"),
        weight("values", np.int32([4, 5])),
        weight("default", np.int32(-1)),
    ]
    inputs = {"x": {"name": "x:0"}, "unknown:0": {"name": "unknown:0", "resourceId": 7}}
    write_model(
        folder,
        nodes,
        weights,
        signature={"inputs": inputs, "outputs": {"y": {"name": "Identity:0"}}},
        modelInitializer={"node": initializer},
        initializerSignature={"outputs": {"Identity:0": {"name": "Identity:0", "resourceId": 7}}},
    )
    return {"x": ["bc", "z"]}, [[5, -1]]


def fused_op_in_a_function(folder):
    def branch(name):
        body = [
            const(f"{name}/m"),
            const(f"{name}/b"),
            fused("f", "_FusedMatMul", ["x", f"{name}/m:output:0", f"{name}/b:output:0"], STEPS),
        ]
        args = {"inputArg": [{"name": "x", **FLOAT}], "outputArg": [{"name": "y", **FLOAT}]}
        return {"signature": {"name": name} | args, "nodeDef": body, "ret": {"y": "f:product:0"}}

    types, x = {"list": {"type": ["DT_FLOAT"]}}, random(1, 2)
    branches = {f"{name}_branch": {"func": {"name": name}} for name in ("then", "else")}
    nodes = [
        node("x", "Placeholder", dtype=FLOAT),
        const("p", {"type": "DT_BOOL"}),
        node("y", "If", "p", "x", Tcond={"type": "DT_BOOL"}, Tin=types, Tout=types, **branches),
    ]
    weights = [weight("p", np.bool_(False))]
    for name, scale in (("then", 2), ("else", 3)):
        weights += [weight(f"{name}/m", scale * random(2, 2)), weight(f"{name}/b", random(2))]
    library = {"function": [branch("then"), branch("else")]}
    write_model(folder, nodes, weights, topology={"library": library})
    return {"x": x}, [tf.sigmoid(x @ (3 * random(2, 2)) + random(2))]


STEPS = ["BiasAdd", "Sigmoid"]
CONVERTED = [fused_ops, quantized_weights, captured_table, fused_op_in_a_function]


def assert_same(results, expected):
    assert len(results) == len(expected)
    for result, wanted in zip(map(np.asarray, results), map(np.asarray, expected)):
        if wanted.dtype.hasobject:
            assert [x.encode() if isinstance(x, str) else x for x in result] == list(wanted)
        else:
            np.testing.assert_allclose(result, wanted, rtol=1e-5, atol=1e-5)


def run_here(path, feeds):
    model = tg.load_model(path)
    with tg.Session(model) as session:
        outputs = list(model.signatures["serving_default"].outputs.values())
        return session.run(outputs, {f"{name}:0": value for name, value in feeds.items()})
