"""Making, reading and assigning variables: both resource variables and the older ref ones."""

from __future__ import annotations

from tensorgraph.ops.arrays.gathers import gathered, gathered_nd
from tensorgraph.ops.rules.gradients import identity_gradient, no_gradient
from tensorgraph.ops.rules.shape_tables import like_first_input, scalars, stated_shape
from tensorgraph.registry.rules import Inferred, Node, shape_rule
from tensorgraph.registry.traits import at_least, op_traits
from tensorgraph.values import dtypes, shapes
from tensorgraph.values.facts import Changing, Fact, TensorType
from tensorgraph.values.shapes import Shape


def stored(variable: Fact) -> Fact:
    """The fact of the value of the variable behind a handle or a ref."""
    if variable.dtype is not dtypes.resource:
        return variable.tensor_type().fact()
    return variable.handle[0].fact() if variable.handle else Fact(dtypes.unknown)


shape_rule("ImmutableConst")(stated_shape)
op_traits("ImmutableConst", touches_files=True)


@shape_rule("Variable VariableV2 TemporaryVariable")
def _variable(node: Node) -> Fact:
    shape = stated_shape(node)
    # The oldest op could not tell a scalar from an unknown shape.
    is_unknown = node.type == "Variable" and not shape
    return Fact(node.dtypes[0], None if is_unknown else shape, Changing())


@shape_rule("VarHandleOp")
def _handle(node: Node) -> Fact:
    return Fact(dtypes.resource, (), None, (TensorType(node.attrs["dtype"], stated_shape(node)),))


@shape_rule("_VarHandlesOp")
def _handles(node: Node) -> Inferred:
    pairs = zip(node.attrs["dtypes"], node.attrs["shapes"])
    return [Fact(dtypes.resource, (), None, (TensorType(d, shape.dims),)) for d, shape in pairs]


@shape_rule("ReadVariableOp _ReadVariablesOp")
def _read(node: Node) -> Inferred:
    return [stored(handle) for handle in node.inputs]


identity_gradient("ReadVariableOp")


@shape_rule("VariableShape")
def _variable_shape(node: Node) -> Inferred:
    shape = stored(node.inputs[0]).shape
    return (None,) if shape is None else Fact.of_value(node.dtypes[0], shape)


@shape_rule("Assign")
def _assign(node: Node) -> Shape:
    old, new = (fact.shape for fact in node.inputs)
    return shapes.merge(old, new) if node.attrs["validate_shape"] else new


@shape_rule("AssignAdd AssignSub AssignVariableOp AssignAddVariableOp AssignSubVariableOp")
def _update(node: Node) -> Shape:
    variable, value = node.inputs
    return shapes.merge(stored(variable).shape, value.shape)


@shape_rule("ResourceGather")
def _gather(node: Node) -> Shape:
    return gathered(stored(node.inputs[0]), node.inputs[1], node.attrs["batch_dims"])


@shape_rule("ResourceGatherNd")
def _gather_nd(node: Node) -> Shape:
    return gathered_nd(stored(node.inputs[0]), node.inputs[1])


_ROW_UPDATES = ["Add", "Div", "Max", "Min", "Mul", "Sub", "Update"]


@shape_rule(*(f"Scatter{how} ResourceScatter{how}" for how in _ROW_UPDATES))
def _scatter(node: Node) -> Shape:
    variable, indices, updates = stored(node.inputs[0]), *node.inputs[1:]
    if variable.shape is not None and indices.shape is not None and updates.shape:
        shapes.merge(indices.shape + variable.shape[1:], updates.shape)
    return variable.shape


_ND_UPDATES = [f"ScatterNd{how}" for how in ("Add", "Max", "Min", "Sub", "Update")]
_RESOURCE_ND_UPDATES = [f"Resource{name}" for name in _ND_UPDATES]
_READS = "Variable VariableV2 VarHandleOp VariableShape VarIsInitializedOp IsVariableInitialized"

shape_rule(*_ND_UPDATES, "StridedSliceAssign DestroyTemporaryVariable")(like_first_input)
shape_rule(
    *_RESOURCE_ND_UPDATES,
    """IsVariableInitialized VarIsInitializedOp CountUpTo ResourceCountUpTo DestroyResourceOp
    DisableCopyOnRead ResourceStridedSliceAssign MutexV2 MutexLock ConsumeMutexLock""",
)(scalars)
no_gradient(_READS, "Assign AssignAdd AssignSub CountUpTo ResourceCountUpTo")
no_gradient(*_ND_UPDATES, *(f"Scatter{how}" for how in _ROW_UPDATES))
op_traits(_READS, "ReadVariableOp _ReadVariablesOp ResourceGather ResourceGatherNd", effect="read")
op_traits(*_ND_UPDATES, *_RESOURCE_ND_UPDATES, input_ranks={"indices updates": at_least(1)})
op_traits("CountUpTo", input_ranks={"ref": 0})
