"""What every family builds on: inputs, constants, casts, identities and groups."""

from __future__ import annotations

import typing
from collections.abc import Sequence
from typing import overload

from tensorgraph.builder import add_constant, build, build_op, convert_to_tensor
from tensorgraph.builder.scopes import (
    as_operation,
    control_dependencies,
    graph_of,
    name_scope,
    op_scope,
)
from tensorgraph.errors import DTypeError, GraphError
from tensorgraph.graph import Operation, Tensor, TensorInput, TensorLike
from tensorgraph.graph.tensor import NotAnArrayError
from tensorgraph.ops.rules.gradients import (
    Gradients,
    IndexedSlices,
    gradient_rule,
    identity_gradient,
    no_gradient,
)
from tensorgraph.ops.rules.shape_tables import each_input_itself, first_input_itself, scalars
from tensorgraph.ops.sparse_tensor import SparseTensor
from tensorgraph.registry.rules import Inferred, Node, shape_rule
from tensorgraph.registry.traits import op_traits
from tensorgraph.values import dtypes, shapes
from tensorgraph.values.attrs import STORED_SHAPES
from tensorgraph.values.dtypes import DType, DTypeLike, as_dtype
from tensorgraph.values.facts import Fact, TensorType
from tensorgraph.values.nest import Nest
from tensorgraph.values.shapes import Shape
from tensorgraph.values.tensor_shape import ShapeLike, TensorShape
from tensorgraph.values.tensors import TensorValue, make_value

# Up to this GraphDef version, a placeholder with an empty shape takes any shape.
_LAST_PRODUCER_WITHOUT_SCALARS = 21


def placeholder(dtype: DTypeLike, shape: ShapeLike = None, name: str | None = None) -> Tensor:
    """An input, to be fed in each run. A dimension is a number, a name such as "batch", or None."""
    return build("Placeholder", dtype=dtype, shape=TensorShape(shape), name=name)


@shape_rule("Placeholder")
def _placeholder(node: Node) -> Inferred:
    shape = node.attrs["shape"].dims
    if shape == () and node.producer <= _LAST_PRODUCER_WITHOUT_SCALARS:
        # Those versions could state a partial shape only here.
        shape = (node.attrs.get(STORED_SHAPES) or [TensorShape(None)])[0].dims
    return Fact(node.dtypes[0], shape, None, _handle_data(node))


def placeholder_with_default(
    input: TensorInput, shape: ShapeLike, name: str | None = None
) -> Tensor:
    """An input that has the value of `input` in a run that does not feed it."""
    return build("PlaceholderWithDefault", input, shape=TensorShape(shape), name=name)


@shape_rule("PlaceholderWithDefault", "PlaceholderV2")
def _placeholder_with_default(node: Node) -> Shape:
    shape: Shape = node.attrs["shape"].dims
    shapes.merge(shape, *(default.shape for default in node.inputs))
    return shape


@shape_rule("_Arg", "_DeviceArg")
def _argument(node: Node) -> Inferred:
    # Here the stored shape is a declaration, as a placeholder's is.
    stated = node.attrs.get(STORED_SHAPES) or [TensorShape(None)]
    shape = None if node.dtypes[0] is dtypes.resource else stated[0].dims
    return Fact(node.dtypes[0], shape, None, _handle_data(node))


def _handle_data(node: Node) -> tuple[TensorType, ...] | None:
    if node.dtypes[0] is not dtypes.resource:
        return None
    pairs: zip[tuple[DType, TensorShape]] = zip(
        node.attrs.get("_handle_dtypes", ()), node.attrs.get("_handle_shapes", ())
    )
    return tuple(TensorType(dtype, shape.dims) for dtype, shape in pairs) or None


def constant(
    value: object,
    dtype: DTypeLike | None = None,
    shape: ShapeLike = None,
    name: str = "Const",
    verify_shape: bool = False,
) -> Tensor:
    """A tensor with a copy of `value`.

    With `shape`, the values are arranged in it, and the last is repeated if there are too few;
    with `verify_shape` too, they must have that shape already.
    """
    return add_constant(graph_of(()), make_value(value, dtype, shape, verify_shape), name)


@shape_rule("Const", "HostConst")
def _constant(node: Node) -> Fact:
    value = node.attrs["value"]
    if min(value.shape, default=0) < 0:
        return Fact(value.dtype)
    return Fact(value.dtype, value.shape, value)


def dtype_of(*operands: TensorInput) -> DType:
    """The dtype that operands will share: that of the first tensor, or else of the first value."""
    for operand in operands:
        if isinstance(operand, TensorLike):
            return operand.dtype
    first = operands[0]
    try:
        return TensorValue.of(first, None).dtype
    except NotAnArrayError:
        return dtype_of(*typing.cast("Sequence[TensorInput]", first))


@overload
def cast(x: IndexedSlices, dtype: DTypeLike, name: str | None = None) -> IndexedSlices: ...  # type: ignore[overload-overlap]
@overload
def cast(x: SparseTensor, dtype: DTypeLike, name: str | None = None) -> SparseTensor: ...  # type: ignore[overload-overlap]
@overload
def cast(x: TensorInput, dtype: DTypeLike, name: str | None = None) -> Tensor: ...
def cast(
    x: TensorInput | SparseTensor, dtype: DTypeLike, name: str | None = None
) -> Tensor | IndexedSlices | SparseTensor:
    """`x` in another dtype. Floats are truncated towards zero, and imaginary parts are dropped."""
    if isinstance(x, IndexedSlices):
        return IndexedSlices(cast(x.values, dtype, name), x.indices, x.dense_shape)
    if isinstance(x, SparseTensor):
        return x.with_values(cast(x.values, dtype, name))
    wanted = as_dtype(dtype).base_dtype
    if isinstance(x, TensorLike) and x.dtype is wanted:
        return x.as_tensor()
    with op_scope(name, "Cast", x) as scope:
        tensor = convert_to_tensor(x, name="x")
        if tensor.dtype is wanted:
            return tensor
        if dtypes.string in (tensor.dtype, wanted):
            raise DTypeError(
                f"Cannot cast {tensor!r} to {wanted}. Text converts with "
                "`tg.strings.to_number` and `tg.strings.as_string`."
            )
        return build("Cast", tensor, DstT=wanted, name=scope)


@overload
def identity(input: IndexedSlices, name: str | None = None) -> IndexedSlices: ...  # type: ignore[overload-overlap]
@overload
def identity(input: TensorInput, name: str | None = None) -> Tensor: ...
def identity(input: TensorInput, name: str | None = None) -> Tensor | IndexedSlices:
    """The same value, under a new name and the enclosing device and control dependencies."""
    if isinstance(input, IndexedSlices):
        return IndexedSlices(identity(input.values, name), input.indices, input.dense_shape)
    return build("Identity", input, name=name)


def stop_gradient(input: TensorInput, name: str | None = None) -> Tensor:
    """The same value, which `gradients` treats as a constant."""
    return build("StopGradient", input, name=name)


shape_rule(
    """Identity RefIdentity StopGradient PreventGradient Snapshot DeepCopy GuaranteeConst Copy
    CopyHost DebugGradientIdentity DebugGradientRefIdentity"""
)(first_input_itself)
shape_rule("IdentityN")(each_input_itself)
op_traits("Identity PreventGradient Snapshot StopGradient", elementwise=True)
op_traits("Identity IdentityN PreventGradient Snapshot StopGradient", passes_input=True)
op_traits("Identity IdentityN StopGradient", aliases_input=True)
op_traits("RefIdentity", effect="read")
identity_gradient(
    """Identity IdentityN RefIdentity Snapshot DeepCopy PlaceholderWithDefault EnsureShape
    GuaranteeConst DebugGradientIdentity DebugGradientRefIdentity"""
)


@gradient_rule("PreventGradient")
def _prevent_gradient(op: Operation, gradient: Tensor) -> Gradients:
    reason = op.get_attr("message").decode(errors="replace") or "it is there to prevent that"
    raise GraphError(f"Cannot differentiate {op.name!r}: {reason.rstrip('.')}.")


@shape_rule("EnsureShape")
def _ensure_shape(node: Node) -> Fact:
    (fact,) = node.inputs
    return fact.reshaped(shapes.merge(fact.shape, node.attrs["shape"].dims))


def no_op(name: str | None = None) -> Operation:
    """An operation that does nothing but wait for its control dependencies."""
    return build_op("NoOp", name=name)


def group(*inputs: Nest, name: str | None = None) -> Operation:
    """An operation that is done when all of `inputs` are, which may be nested in lists or dicts."""
    ops: list[Operation] = []
    stack: list[object] = [inputs]
    while stack:
        item = stack.pop()
        if isinstance(item, list | tuple | dict):
            stack += reversed(item.values() if isinstance(item, dict) else item)
        elif item is not None:
            ops.append(as_operation(item))
    with name_scope(name, "group_deps", ops) as scope, control_dependencies(ops):
        return no_op(scope)


shape_rule("NoOp _Retval _DeviceRetval")(scalars)
op_traits("_Arg", aliases_input=True)
no_gradient("Const HostConst Placeholder PlaceholderV2 StopGradient NoOp _Arg")
