"""Nested lists, tuples and dicts of tensors, as bodies take and return them."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator, Mapping
from typing import Any

from tensorgraph.builder import convert_to_tensor
from tensorgraph.control_flow.tensor_array import TensorArray
from tensorgraph.control_flow.tracing import Trace
from tensorgraph.graph import Operation, Tensor
from tensorgraph.ops.basics import constant
from tensorgraph.values.dims import visible
from tensorgraph.values.dtypes import DType
from tensorgraph.values.facts import Outline


def ordered_keys(mapping: Mapping[Any, Any]) -> list[Any]:
    """The order in which a dict's values are leaves."""
    return sorted(mapping, key=repr)


def leaves(value: Any) -> list[Any]:
    """All that is not a list, tuple or dict, in an order that equal structures share."""
    if isinstance(value, Mapping):
        value = [value[key] for key in ordered_keys(value)]
    if isinstance(value, list | tuple):
        return [leaf for item in value for leaf in leaves(item)]
    return [value]


def with_leaves(template: Any, values: Iterable[Any]) -> Any:
    """The structure of `template` around other leaves."""
    return _rebuild(template, iter(values))


def _rebuild(template: Any, values: Iterator[Any]) -> Any:
    if isinstance(template, Mapping):
        built = {key: _rebuild(template[key], values) for key in ordered_keys(template)}
        return {key: built[key] for key in template}
    if isinstance(template, list | tuple):
        items = [_rebuild(item, values) for item in template]
        return getattr(template, "_make", type(template))(items)
    return next(values)


def skeleton(value: Any) -> Hashable:
    """Equal for values of one structure, in which a list is as good as a tuple."""
    if isinstance(value, Mapping):
        return frozenset((key, skeleton(item)) for key, item in value.items())
    if isinstance(value, list | tuple):
        return tuple(map(skeleton, value))
    return value is None


def describe(value: Any) -> str:
    """The structure for a message, as in `[*, {'a': *}]`."""
    marks = [None if leaf is None else ... for leaf in leaves(value)]
    return repr(with_leaves(value, marks)).replace("Ellipsis", "*")


def as_tensor(leaf: Any, preferred_dtype: DType | None = None) -> Tensor:
    """The one tensor by which a leaf enters or leaves a body."""
    if isinstance(leaf, TensorArray):
        return leaf.flow
    return convert_to_tensor(leaf, preferred_dtype=preferred_dtype)


def as_result(trace: Trace, leaf: Any, preferred_dtype: DType | None = None) -> Tensor:
    """A leaf as a tensor of the body. An operation becomes a `True` that says that it has run."""
    with trace.building():
        if isinstance(leaf, Operation):
            trace.targets.append(trace.capture_control(leaf))
            done = constant(True)
            done.graph.update(done.op, control_inputs=trace.targets[-1:])
            return done
        return trace(as_tensor(leaf, preferred_dtype))


def like(template: Any, tensors: Iterable[Tensor]) -> Any:
    """The structure of `template`, with one of `tensors` for each leaf that is not None."""
    remaining = iter(tensors)

    def restore(leaf: Any) -> Any:
        if leaf is None:
            return None
        return (
            leaf._with_flow(next(remaining)) if isinstance(leaf, TensorArray) else next(remaining)
        )

    return with_leaves(template, [restore(leaf) for leaf in leaves(template)])


def generalized(outline: Outline) -> Outline:
    """What users see of a tensor, without the equalities among unnamed dimensions."""
    shape = outline.shape and tuple(map(visible, outline.shape))
    return Outline(outline.dtype, shape, outline.handle and tuple(map(generalized, outline.handle)))
