"""Convolutions and pooling in every padding, dilation and data format, on partly known shapes."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tensorgraph as tg
from tensorgraph.builder import build
from tests.ops.harness import assert_as_precise, assert_sound, fed, session_for


@st.composite
def windows(draw):
    op_type = draw(
        st.sampled_from(
            ["Conv2D", "DepthwiseConv2dNative", "MaxPool", "AvgPool", "Conv3D", "MaxPool3D"]
        )
    )
    count = 3 if "3D" in op_type else 2
    numbers = st.lists(st.integers(1, 3), min_size=count, max_size=count)
    extents, strides = draw(numbers), draw(numbers)
    dilations = draw(numbers) if op_type == "Conv2D" else [1] * count
    sizes = [(e - 1) * d + draw(st.integers(1, 5)) for e, d in zip(extents, dilations)]
    is_first, middle = draw(st.booleans()), "DHW"[-count:]

    def arranged(batch, spatial, channels):
        return [batch, channels, *spatial] if is_first else [batch, *spatial, channels]

    can_list = op_type in ("Conv2D", "DepthwiseConv2dNative", "MaxPool")
    attrs = {
        "strides": arranged(1, strides[:1] * 2 if "Depthwise" in op_type else strides, 1),
        "padding": draw(st.sampled_from(["SAME", "VALID", "EXPLICIT"][: 2 + can_list])),
        "data_format": f"NC{middle}" if is_first else f"N{middle}C",
    }
    if attrs["padding"] == "EXPLICIT":
        pairs = [[draw(st.integers(0, extent - 1)) for _ in "ab"] for extent in extents]
        attrs["explicit_paddings"] = np.ravel(arranged([0, 0], pairs, [0, 0])).tolist()
    inputs = [arranged(2, sizes, 4)]
    if "Pool" in op_type:
        attrs["ksize"] = arranged(1, extents, 1)
    else:
        attrs["dilations"] = arranged(1, dilations, 1)
        inputs.append([*extents, draw(st.sampled_from([4, 2] if op_type == "Conv2D" else [4])), 2])
    declared = [[draw(st.sampled_from([n, f"d{n}", None])) for n in shape] for shape in inputs]
    return op_type, inputs, declared, attrs


@given(windows())
def test_partly_known_shapes(window):
    op_type, inputs, declared, attrs = window
    with tg.Graph().as_default() as graph:
        operands = [tg.placeholder(tg.float32, shape) for shape in declared]
        output = build(op_type, *operands, **attrs)
        whole = build(op_type, *(tg.placeholder(tg.float32, shape) for shape in inputs), **attrs)
    with session_for(graph) as session:
        for tensor in (output, whole):
            assert_as_precise(tensor, session.graph.get_tensor_by_name(tensor.name))
        assert_sound(output, np.empty(whole.shape.as_list()))
        # Not every build has CPU kernels for channels first.
        if attrs["data_format"].endswith("C"):
            feeds = {x.name: fed(*shape).value for x, shape in zip(operands, inputs)}
            assert session.run(output.name, feeds).shape == whole.shape


def test_named_sizes_flow_through_layers():
    with tg.Graph().as_default():
        images = tg.placeholder(tg.float32, ["batch", "height", "width", 3])
        halved = tg.nn.conv2d(images, np.ones((3, 3, 3, 8), "float32"), 2, "SAME")
        assert str(halved.shape) == "(batch, (height + 1) // 2, (width + 1) // 2, 8)"
        pooled = tg.nn.max_pool(halved, [2, 1], [2, 1], "VALID")
        assert str(pooled.shape) == "(batch, (height + 1) // 4, (width + 1) // 2, 8)"
        spread = tg.nn.depthwise_conv2d(images, np.ones((3, 3, 3, 2), "float32"), 1, "SAME", 2)
        assert str(spread.shape) == "(batch, height, width, 6)"


@pytest.mark.stock_kernels
def test_a_window_that_is_just_too_large_is_empty_as_in_the_kernel():
    attrs = {"strides": [1, 3, 1, 1], "padding": "VALID"}
    with tg.Graph().as_default():
        known = tg.placeholder(tg.float32, [1, 1, 4, 1])
        filter = np.ones((5, 1, 1, 1), "float32")
        inferred = build("Conv2D", known, filter, **attrs).shape
        size = len(known.graph)
        with pytest.raises(tg.errors.ShapeError, match="does not fit"):
            tg.nn.conv2d(known, filter, **attrs)
        assert len(known.graph) == size
    with tg.Graph().as_default() as graph:
        build("Conv2D", tg.placeholder(tg.float32, name="x"), filter, name="y", **attrs)
    with session_for(graph) as session:
        assert session.run("y:0", {"x:0": np.ones((1, 1, 4, 1))}).shape == inferred
