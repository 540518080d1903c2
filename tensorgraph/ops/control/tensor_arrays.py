"""Shape rules of the `TensorArray` and `Stack` ops of v1 loops.

An array is changed in place, and a `flow` scalar orders the changes. So the handle's fact has the
length and declared type, and the flow's fact has the type of the elements stored so far.
"""

from __future__ import annotations

from tensorgraph.ops.control import list_handles
from tensorgraph.ops.control.list_handles import Contents
from tensorgraph.ops.rules.gradients import no_gradient
from tensorgraph.ops.rules.shape_tables import scalars, signatures
from tensorgraph.registry.rules import Inferred, Node, shape_rule
from tensorgraph.registry.traits import op_traits
from tensorgraph.values import dtypes
from tensorgraph.values.facts import Fact, TensorType
from tensorgraph.values.shapes import Shape

# A container and a name, as in the first versions of the ops.
_HANDLE_SHAPE = (2,)


def _versions(*names: str) -> str:
    return " ".join(f"{name}{version}" for name in names for version in ("", "V2", "V3"))


def _current(node: Node) -> Contents:
    array, flow = Contents.of(node.inputs[0]), node.input("flow_in")
    # Before V3, an array's first flow is a constant.
    if array.stored is not None or flow.constant is not None:
        return array
    return array._replace(stored=Contents.of(flow).stored)


def _element(node: Node) -> TensorType:
    stated = node.attrs.get("element_shape")
    return _current(node).element(node.attrs["dtype"], None if stated is None else stated.dims)


def _flow(node: Node, element: TensorType) -> Fact:
    return _current(node).storing(element).fact(dtypes.float32)


@shape_rule(_versions("TensorArray"))
def _create(node: Node) -> Inferred:
    node.inputs[0].with_rank(0)
    length = None if node.attrs["dynamic_size"] else node.inputs[0].scalar()
    array = Contents.empty(length, node.attrs["dtype"], node.attrs["element_shape"].dims)
    return [array.fact(node.dtypes[0], _HANDLE_SHAPE), array.fact(dtypes.float32)]


@shape_rule(_versions("TensorArrayGrad"), "TensorArrayGradWithShape")
def _gradient_array(node: Node) -> Inferred:
    forward = Contents.of(node.inputs[0])
    element = forward.declared
    if node.type == "TensorArrayGradWithShape":
        outer, rest = node.inputs[2].as_partial_shape(), element.shape
        element = TensorType(element.dtype, None if outer is None or rest is None else outer + rest)
    # Several flows write to one gradient array, so no single one describes all of its elements.
    array = Contents(forward.length, element, element)
    return [array.fact(node.dtypes[0], _HANDLE_SHAPE), ()]


@shape_rule(_versions("TensorArrayWrite"))
def _write(node: Node) -> Fact:
    node.input("index").with_rank(0)
    return _flow(node, node.input("value").tensor_type())


@shape_rule(_versions("TensorArrayScatter"), "TensorArrayUnpack")
def _scatter(node: Node) -> Fact:
    return _flow(node, list_handles.row_of(node.input("value")))


@shape_rule(_versions("TensorArraySplit"))
def _split(node: Node) -> Fact:
    return _flow(node, list_handles.piece_of(node.input("value")))


@shape_rule(_versions("TensorArrayRead"))
def _read(node: Node) -> Fact:
    node.input("index").with_rank(0)
    return _element(node).fact()


@shape_rule(_versions("TensorArrayGather"))
def _gather(node: Node) -> Shape:
    (count,) = node.input("indices").with_rank(1)
    return list_handles.stacked(count, _element(node))


@shape_rule("TensorArrayPack")
def _pack(node: Node) -> Shape:
    return list_handles.stacked(_current(node).length, _element(node))


@shape_rule(_versions("TensorArrayConcat"))
def _concat(node: Node) -> Inferred:
    array, rest = _current(node), node.attrs["element_shape_except0"].dims
    element = array.element(node.attrs["dtype"], None if rest is None else (None, *rest))
    return [list_handles.concatenated(array.length, element), (array.length,)]


@shape_rule(_versions("TensorArraySize"))
def _size(node: Node) -> Fact:
    return list_handles.length_fact(Contents.of(node.inputs[0]).length)


shape_rule(_versions("TensorArrayClose"), "StackClose StackCloseV2")(scalars)
signatures({"-> [2]": "Stack StackV2", "-> [*]": "StackPop StackPopV2"})
signatures({"[*], [*s] -> [*s]": "StackPush StackPushV2"})
no_gradient(_versions("TensorArray", "TensorArrayGrad", "TensorArraySize", "TensorArrayClose"))
op_traits("StackClose StackCloseV2 TensorArrayCloseV3 TensorArraySizeV3", input_ranks={"handle": 1})
op_traits("TensorArrayGradV3 TensorArrayGradWithShape", input_ranks={"handle": 1})
op_traits(
    """TensorArrayReadV3 TensorArrayWriteV3 TensorArrayGatherV3 TensorArrayScatterV3
    TensorArraySplitV3 TensorArrayConcatV2 TensorArrayConcatV3""",
    input_ranks={"handle indices lengths": 1, "flow_in": 0},
)
