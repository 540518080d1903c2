"""Cloning operations and graphs. Attrs and weights are immutable, so clones share them."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, TypeVar, cast, overload

from tensorgraph.graph.gc_pause import collector_paused
from tensorgraph.graph.operation import Operation
from tensorgraph.graph.tensor import Tensor
from tensorgraph.values.attrs import Attrs

if TYPE_CHECKING:
    from tensorgraph.graph.graph import Graph

_Item = TypeVar("_Item")


class CloneMap:
    """Maps operations and tensors to their clones. Anything without a clone maps to itself.

    Entries that are made before `clone` substitute the clones' inputs and control inputs.
    """

    def __init__(
        self,
        tensors: Mapping[Tensor, Tensor] | None = None,
        controls: Mapping[Operation, Sequence[Operation]] | None = None,
    ) -> None:
        self.ops: dict[Operation, Operation] = {}
        self.tensors = dict(tensors or {})
        self.controls = dict(controls or {})

    @overload
    def __getitem__(self, item: Tensor) -> Tensor: ...
    @overload
    def __getitem__(self, item: Operation) -> Operation: ...
    def __getitem__(self, item: Tensor | Operation) -> Tensor | Operation:
        if isinstance(item, Operation):
            return self.ops.get(item, item)
        if item in self.tensors:
            return self.tensors[item]
        return self.ops.get(item._op, item._op).output(item._index)

    def rebound(self, item: _Item) -> _Item:
        """An item of a collection, for the clones. A variable says how, by its `_rebound`."""
        if isinstance(item, Tensor | Operation):
            return cast(_Item, self[cast(Tensor, item)])
        return item._rebound(self) if hasattr(item, "_rebound") else item

    def _connect(self, clones: Mapping[Operation, Operation]) -> None:
        self.ops.update(clones)
        for op, new in clones.items():
            new._inputs = tuple([self[tensor] for tensor in op._inputs])
            if op._control:
                groups = [self.controls.get(other, [self[other]]) for other in op._control]
                new._control = tuple(dict.fromkeys(other for group in groups for other in group))


def clone(
    ops: Iterable[Operation],
    target: Graph,
    mapping: CloneMap | None = None,
    *,
    name: Callable[[Operation], str] | None = None,
    attrs: Callable[[Operation], Attrs] | None = None,
) -> CloneMap:
    """Add a clone of each operation to `target`, and return `mapping` with them in it.

    The operations may come in any order, and have cycles. An input that is neither cloned nor
    mapped must be of `target`. A colocation follows a clone, and is else kept only within a graph.

    Args:
        name: Gives each clone a free name. Default: the original's, made unique.
        attrs: Gives each clone its attrs. Default: the original's.
    """
    mapping = CloneMap() if mapping is None else mapping
    clones = {
        op: Operation(
            target,
            name(op) if name else target.unique_name(op._name),
            op._type,
            attrs(op) if attrs else op._attrs,
            op._device,
        )
        for op in ops
    }
    mapping._connect(clones)
    added = set(clones.values())
    for op, new in clones.items():
        for other in new.dependencies():
            if other not in added:
                target._producer_op(other)
        if names := new._attrs.colocations:
            leaders = [mapping[op._graph[name]] for name in names if name in op._graph]
            kept = [leader._name for leader in leaders if leader._graph is target]
            new._attrs = new._attrs if kept == names else new._attrs.with_colocations(kept)
    for new in clones.values():
        target._insert(new)
    return mapping


@collector_paused()
def copy_into(copy: Graph, graph: Graph) -> CloneMap:
    """Fill an empty graph with all that `graph` has, faults and original bytes included."""
    mapping = CloneMap()
    mapping._connect(
        {
            op: Operation(copy, op._name, op._type, op._attrs, op._device, op._source)
            for op in (*graph._ops, *graph._missing.values())
        }
    )
    clones = mapping.ops
    copy._ops = dict.fromkeys(clones[op] for op in graph._ops)
    copy._by_name = {name: clones[op] for name, op in graph._by_name.items()}
    copy._missing = {name: clones[op] for name, op in graph._missing.items()}
    copy._name_counts = dict(graph._name_counts)
    copy._functions = graph._functions._copy(copy)
    copy._inference.declared = {
        clones[op]: dict(known) for op, known in graph._inference.declared.items() if op in clones
    }
    items: dict[int, object] = {}

    def rebound(item: object) -> object:
        if id(item) not in items:
            items[id(item)] = mapping.rebound(item)
        return items[id(item)]

    for key in graph._collections:
        for item in graph.get_collection(key):
            copy.add_to_collection(key, rebound(item))
    copy._made_variables = [rebound(made) for made in graph._made_variables if made.op in graph]
    copy._variable_store = rebound(graph._variable_store)
    copy._header, copy._producer, copy._source = graph._header, graph._producer, graph._source
    copy._file_contents = graph._file_contents
    copy.seed, copy._next_op_seed = graph.seed, graph._next_op_seed
    return mapping
