"""What a user may give as a fetch or as the key of a feed."""

from __future__ import annotations

import reprlib
from collections.abc import Mapping
from typing import Any, NamedTuple

from tensorgraph.errors import DTypeError, GraphError
from tensorgraph.graph import FeedDict, Graph, Operation, Tensor, TensorLike
from tensorgraph.graph.lookup import find_op, find_tensor
from tensorgraph.graph.op_types import VARIABLE_OPS
from tensorgraph.graph.serde.node_def import split_index
from tensorgraph.graph.variables import named_variable
from tensorgraph.ops.rules.gradients import IndexedSlices
from tensorgraph.ops.sparse_tensor import SparseTensor
from tensorgraph.values.nest import Nest
from tensorgraph.variables.variable import Variable


class IndexedSlicesValue(NamedTuple):
    """A fetched `IndexedSlices`."""

    values: Any
    indices: Any
    dense_shape: Any


def expanded(leaf: Nest) -> Nest:
    """A sparse leaf as the named tuple of its three tensors. Any other as it is."""
    if isinstance(leaf, SparseTensor):
        return leaf._parts()
    if isinstance(leaf, IndexedSlices):
        return IndexedSlicesValue(leaf.values, leaf.indices, leaf.dense_shape)
    return leaf


def flat_feeds(feed_dict: FeedDict) -> dict[object, object]:
    """The feeds, with each key that is a tuple or is sparse taken apart."""
    if not isinstance(feed_dict, Mapping):
        raise DTypeError(f"feed_dict must be a dict, not a {type(feed_dict).__name__}.")
    flat = {}
    for key, value in feed_dict.items():
        if not isinstance(parts := expanded(key), tuple):
            flat[key] = value
        elif isinstance(value, list | tuple) and len(value) == len(parts):
            flat.update(flat_feeds(dict(zip(parts, value))))
        else:
            raise DTypeError(f"The feed for {key!r} must be {len(parts)} values.")
    return flat


def as_fetch(graph: Graph, fetch: object) -> Tensor | Operation:
    """As in TF1, a name without an index means the operation."""
    if isinstance(fetch, str) and split_index(fetch)[1] is None:
        return find_op(graph, fetch)
    if isinstance(fetch, Operation):
        _check_member(graph, fetch)
        return fetch
    return as_tensor(graph, fetch, "fetch")


def as_tensor(graph: Graph, item: object, verb: str) -> Tensor:
    """The tensor of `graph` that `item` is or names. One of another graph is refused."""
    if isinstance(item, str):
        return _value(find_tensor(graph, item))
    if not isinstance(item, TensorLike):
        kinds = "a tensor, a variable, an operation" if verb == "fetch" else "a tensor, a variable"
        raise DTypeError(f"Cannot {verb} {reprlib.repr(item)}. Give {kinds} or a name.")
    tensor = item.as_fetch()
    _check_member(graph, tensor.op)
    return _value(tensor)


def _value(tensor: Tensor) -> Tensor:
    """As in TF1, a variable's name stands for its value."""
    if tensor.op.type != "VarHandleOp":
        return tensor
    reads = [op.output() for op in tensor.consumers() if op.type == "ReadVariableOp"]
    return next((read for read in reads if named_variable(read) is tensor), tensor)


def fetched_variable(graph: Graph, fetch: object) -> Operation | None:
    """The node of the variable that a valid fetch is or names, if it is one."""
    if isinstance(fetch, str) and split_index(fetch)[1] is not None:
        fetch = find_tensor(graph, fetch)
    if not isinstance(fetch, Variable | Tensor):
        return None
    if fetch.op.type in VARIABLE_OPS:
        return fetch.op
    handle = named_variable(fetch.as_fetch())
    return None if handle is None else handle.op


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
