"""Optionals and tensor maps, whose handle data has the type of each component, if any."""

from __future__ import annotations

from tensorgraph.builder import build, build_all
from tensorgraph.graph import Operation, Tensor
from tensorgraph.ops.control.list_handles import stacked
from tensorgraph.ops.rules.cotangents import zeros_for
from tensorgraph.ops.rules.gradients import Gradients, gradient_rule, no_gradient
from tensorgraph.ops.rules.shape_tables import first_input_itself, scalars
from tensorgraph.registry.rules import Inferred, Node, shape_rule
from tensorgraph.registry.traits import op_traits
from tensorgraph.values import dtypes, shapes
from tensorgraph.values.facts import Fact, TensorType
from tensorgraph.values.shapes import Shape


@shape_rule("OptionalFromValue OptionalNone EmptyTensorMap")
def _create(node: Node) -> Fact:
    return Fact(dtypes.variant, (), None, tuple(fact.tensor_type() for fact in node.inputs))


@gradient_rule("OptionalFromValue")
def _wrap_gradient(op: Operation, gradient: Tensor) -> Gradients:
    types, dims = [t.dtype for t in op.inputs], [t.shape for t in op.inputs]
    return build_all("OptionalGetValue", gradient, output_types=types, output_shapes=dims)


@shape_rule("OptionalGetValue")
def _unwrap(node: Node) -> Inferred:
    stated = [shape.dims for shape in node.attrs["output_shapes"]]
    parts = node.inputs[0].handle or ()
    if len(parts) != len(stated):
        return stated
    return [
        Fact(part.dtype, shapes.merge(part.shape, shape), None, part.handle)
        for part, shape in zip(parts, stated)
    ]


@gradient_rule("OptionalGetValue", takes_none=True)
def _unwrap_gradient(op: Operation, *gradients: Tensor | None) -> Gradients:
    parts = [zeros_for(t) if g is None else g for t, g in zip(op.outputs, gradients)]
    return build("OptionalFromValue", parts)


@shape_rule("TensorMapInsert")
def _insert(node: Node) -> Fact:
    table, key, value = node.inputs
    entry = TensorType(dtypes.variant, (), (key.tensor_type(), value.tensor_type()))
    return entry.join(TensorType(dtypes.variant, (), table.handle)).fact()


@shape_rule("TensorMapLookup")
def _look_up(node: Node) -> Inferred:
    parts = node.inputs[0].handle or ()
    return parts[1].fact() if len(parts) == 2 else None


@shape_rule("TensorMapStackKeys")
def _keys(node: Node) -> Shape:
    parts = node.inputs[0].handle or ()
    return stacked(None, parts[0]) if len(parts) == 2 else None


shape_rule("TensorMapErase")(first_input_itself)
shape_rule("OptionalHasValue TensorMapHasKey TensorMapSize")(scalars)
no_gradient("OptionalNone OptionalHasValue EmptyTensorMap TensorMapHasKey TensorMapSize")
op_traits("OptionalGetValue", input_ranks={"optional": 0})
