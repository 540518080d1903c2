"""What a user may give as a fetch or as the key of a feed."""

from __future__ import annotations

import reprlib
from collections.abc import Iterator, Mapping
from copy import copy
from typing import Any, NamedTuple

from tensorgraph.errors import DTypeError, GraphError
from tensorgraph.graph import Graph, Operation, Tensor, TensorLike
from tensorgraph.graph.serde.node_def import split_index
from tensorgraph.ops.rules.gradients import IndexedSlices

_NESTS = (list, tuple, dict, IndexedSlices, Mapping)


class IndexedSlicesValue(NamedTuple):
    """A fetched `IndexedSlices`."""

    values: Any
    indices: Any
    dense_shape: Any


def _children(nest: Any) -> Any:
    if isinstance(nest, IndexedSlices):
        return nest.values, nest.indices, nest.dense_shape
    return nest if isinstance(nest, list | tuple) else nest.values()


def leaves(nest: Any) -> list[Any]:
    """What nested lists, tuples and dicts hold, in order."""
    if not isinstance(nest, _NESTS):
        return [nest]
    found: list[Any] = []
    for child in _children(nest):
        found += [child] if type(child) is Tensor else leaves(child)
    return found


def rebuilt(nest: Any, values: Iterator[Any]) -> Any:
    """The same nest, with the next of `values` in the place of each leaf."""
    if not isinstance(nest, _NESTS):
        return next(values)
    items = [next(values) if type(c) is Tensor else rebuilt(c, values) for c in _children(nest)]
    if isinstance(nest, list):
        return items
    if isinstance(nest, IndexedSlices):
        return IndexedSlicesValue(*items)
    if isinstance(nest, tuple):
        return type(nest)(*items) if hasattr(nest, "_fields") else tuple(items)
    if type(nest) is dict or not isinstance(nest, dict):
        return dict(zip(nest, items))
    # A subclass's constructor may take anything.
    twin = copy(nest)
    for key, item in zip(nest, items):
        twin[key] = item
    return twin


def flat_feeds(feed_dict: Mapping[Any, Any]) -> dict[Any, Any]:
    """The feeds, with each key that is a tuple or an `IndexedSlices` taken apart."""
    if not isinstance(feed_dict, Mapping):
        raise DTypeError(f"feed_dict must be a dict, not a {type(feed_dict).__name__}.")
    flat = {}
    for key, value in feed_dict.items():
        if not isinstance(key, tuple | IndexedSlices):
            flat[key] = value
        elif isinstance(value, list | tuple) and len(value) == len(_children(key)):
            flat.update(flat_feeds(dict(zip(_children(key), value))))
        else:
            raise DTypeError(f"The feed for {key!r} must be {len(_children(key))} values.")
    return flat


def as_fetch(graph: Graph, fetch: Any) -> Tensor | Operation:
    """As in TF1, a name without an index means the operation."""
    if isinstance(fetch, str) and split_index(fetch)[1] is None:
        return graph[fetch]
    if isinstance(fetch, Operation):
        _check_member(graph, fetch)
        return fetch
    return as_tensor(graph, fetch, "fetch")


def as_tensor(graph: Graph, item: Any, verb: str) -> Tensor:
    """The tensor of `graph` that `item` stands for."""
    if isinstance(item, str):
        return graph.get_tensor_by_name(item)
    if not isinstance(item, TensorLike):
        kinds = "a tensor, a variable, an operation" if verb == "fetch" else "a tensor, a variable"
        raise DTypeError(f"Cannot {verb} {reprlib.repr(item)}. Give {kinds} or a name.")
    tensor = item.as_fetch()
    _check_member(graph, tensor.op)
    return tensor


def _check_member(graph: Graph, op: Operation) -> None:
    if op in graph:
        return
    if op.graph is graph:
        raise GraphError(f"{op.name!r} is no longer in the graph.")
    if op.graph.function is not None:
        raise GraphError(
            f"{op.name!r} is inside {op.graph.function}, where nothing can be fed or fetched. "
            "Return it from the function, branch or loop body."
        )
    raise GraphError(f"{op.name!r} belongs to another graph than the session's.")
