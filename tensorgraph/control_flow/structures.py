"""Nests as the arguments and results of bodies, whose leaves enter and leave as tensors."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping

from tensorgraph.builder import convert_to_tensor
from tensorgraph.control_flow.tensor_array import TensorArray
from tensorgraph.control_flow.tracing import Trace
from tensorgraph.graph import Operation, Tensor
from tensorgraph.ops.basics import constant
from tensorgraph.values.dims import visible
from tensorgraph.values.dtypes import DType
from tensorgraph.values.facts import TensorType
from tensorgraph.values.nest import Nest, flatten, map_leaves


def leaves(nest: Nest) -> list[Nest]:
    """The leaves that enter or leave a body: all but None."""
    return [leaf for leaf in flatten(nest) if leaf is not None]


def with_flows(nest: Nest) -> list[object]:
    """The leaves, with each `TensorArray` as its list, so that their graph can be found."""
    return [leaf.flow if isinstance(leaf, TensorArray) else leaf for leaf in flatten(nest)]


def structure_of(value: Nest) -> Hashable:
    """Equal for values of one structure, in which a list is as good as a tuple."""
    if isinstance(value, Mapping):
        return frozenset((key, structure_of(item)) for key, item in value.items())
    if isinstance(value, list | tuple):
        return tuple(map(structure_of, value))
    return value is None


def describe(value: Nest) -> str:
    """The structure for a message, as in `[*, {'a': *}]`."""
    marks = map_leaves(lambda leaf: None if leaf is None else ..., value)
    return repr(marks).replace("Ellipsis", "*")


def as_tensor(leaf: object, preferred_dtype: DType | None = None) -> Tensor:
    """The one tensor by which a leaf enters or leaves a body."""
    if isinstance(leaf, TensorArray):
        return leaf.flow
    return convert_to_tensor(leaf, preferred_dtype=preferred_dtype)


def as_result(trace: Trace, leaf: object, preferred_dtype: DType | None = None) -> Tensor:
    """A leaf as a tensor of the body. An operation becomes a `True` that says that it has run."""
    with trace.building():
        if isinstance(leaf, Operation):
            trace.targets.append(trace.capture_control(leaf))
            done = constant(True)
            done.graph.update(done.op, control_inputs=trace.targets[-1:])
            return done
        return trace(as_tensor(leaf, preferred_dtype))


def pack(template: Nest, tensors: Iterable[Tensor]) -> Nest:
    """The structure of `template`, with one of `tensors` for each leaf that is not None."""
    rest = iter(tensors)

    def restore(leaf: object) -> Tensor | TensorArray | None:
        if leaf is None:
            return None
        return leaf._with_flow(next(rest)) if isinstance(leaf, TensorArray) else next(rest)

    return map_leaves(restore, template)


def generalized(tensor_type: TensorType) -> TensorType:
    """A tensor type without the equalities among unnamed dimensions."""
    shape = tensor_type.shape and tuple(map(visible, tensor_type.shape))
    return TensorType(
        tensor_type.dtype, shape, tensor_type.handle and tuple(map(generalized, tensor_type.handle))
    )
