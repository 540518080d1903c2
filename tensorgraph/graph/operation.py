"""`Operation`: one node of a graph."""

from __future__ import annotations

import operator
from typing import TYPE_CHECKING, Any

from tensorgraph.errors import UnknownNameError, suggest
from tensorgraph.graph.hooks import hooks
from tensorgraph.graph.serde import node_def
from tensorgraph.graph.tensor import FeedDict, SessionLike, Tensor
from tensorgraph.proto import wire
from tensorgraph.proto.graph_pb2 import NodeDef
from tensorgraph.proto.wire import Buffer
from tensorgraph.registry.catalog import SCHEMAS
from tensorgraph.registry.schema import MAX_LIST_LENGTH, OpSchema, Resolved, resolve
from tensorgraph.values.attrs import STORED_SHAPES, Attrs
from tensorgraph.values.tensors import TensorValue

if TYPE_CHECKING:
    from tensorgraph.graph.graph import Graph


class Operation:
    """A node. It is read here, and changed through the methods of its `Graph`."""

    __slots__ = (
        "_attrs",
        "_control",
        "_device",
        "_first",
        "_graph",
        "_inputs",
        "_name",
        "_others",
        "_source",
        "_type",
    )

    def __init__(
        self,
        graph: Graph,
        name: str,
        op_type: str,
        attrs: Attrs,
        device: str = "",
        source: Buffer | None = None,
    ) -> None:
        self._graph = graph
        self._name = name
        self._type = op_type
        self._attrs = attrs
        self._device = device
        self._source = source
        self._inputs: tuple[Tensor, ...] = ()
        self._control: tuple[Operation, ...] = ()
        self._first = Tensor(self, 0)
        self._others: dict[int, Tensor] | None = None

    @property
    def graph(self) -> Graph:
        return self._graph

    @property
    def name(self) -> str:
        return self._name

    @property
    def type(self) -> str:
        """The name of the op, such as `MatMul`, or of a function in the graph's library."""
        return self._type

    @property
    def device(self) -> str:
        return self._device

    @property
    def inputs(self) -> tuple[Tensor, ...]:
        return self._inputs

    @property
    def control_inputs(self) -> list[Operation]:
        """The operations that must run first, though their outputs are not used."""
        return list(self._control)

    @property
    def attrs(self) -> Attrs:
        """The attrs that the node states, as plain values; also `.kind(name)`, `.proto(name)`."""
        return self._attrs

    @property
    def is_missing(self) -> bool:
        """Whether this is only a stub for a node that an input names but the graph lacks."""
        return self._graph._missing.get(self._name) is self

    @property
    def schema(self) -> OpSchema | None:
        """The op's signature, or None if the op is unknown."""
        return self._graph._functions.find_schema(self._type)

    @property
    def resolved(self) -> Resolved:
        """The signature applied to this node's attrs."""
        library, resolved = self._graph._functions, self._attrs.resolved
        schema = None if self._type in library._by_name else SCHEMAS.get(self._type)
        if schema is None or resolved is None or resolved.schema is not schema:
            resolved = resolve(schema or library.find_schema(self._type), self._attrs)
        return resolved  # type: ignore[no-any-return]

    @property
    def outputs(self) -> list[Tensor]:
        """The outputs. Of an unknown op: those that are used, or that the file has shapes for."""
        declared = self.resolved.dtypes
        if declared is not None:
            return (
                [self._first] if len(declared) == 1 else [*map(self.output, range(len(declared)))]
            )
        hints = self.resolved.values.get(STORED_SHAPES)
        used = [t._index + 1 for user in self.users() for t in user._inputs if t._op is self]
        count = max([len(hints) if type(hints) is tuple else 1, *used])
        return [self.output(index) for index in range(min(count, MAX_LIST_LENGTH))]

    def values(self) -> tuple[Tensor, ...]:
        """The outputs, as a tuple."""
        return tuple(self.outputs)

    def output(self, index: int = 0) -> Tensor:
        """The output at `index`, unchecked, since a faulty file may name one that is not there."""
        if not index:
            return self._first
        if self._others is None:
            self._others = {}
        if index not in self._others:
            self._others[index] = Tensor(self, index)
        return self._others[index]

    def dependencies(self) -> list[Operation]:
        """The producers of the inputs, then the control inputs; one may occur twice."""
        return [*[tensor._op for tensor in self._inputs], *self._control]

    def users(self) -> list[Operation]:
        """The operations that take an output of this one, or have it as a control input."""
        return self._graph._uses().users(self)

    def get_attr(self, name: str) -> Any:
        """An attr as a plain value, or the op's default for it."""
        if name in self._attrs:
            return self._attrs[name]
        specs = self.schema.attrs if self.schema else {}
        default = specs[name].default if name in specs else None
        if default is None:
            hint = suggest(name, {*self._attrs, *specs} - {name})
            raise UnknownNameError(f"{self._type} {self._name!r} has no attr {name!r}.{hint}")
        return default.plain()

    @property
    def node_def(self) -> NodeDef:
        """A copy of the node as a message."""
        return wire.parse(NodeDef, b"".join(node_def.encode_node(self)))

    def run(self, feed_dict: FeedDict | None = None, session: SessionLike | None = None) -> None:
        """Run this in `session`, or else in that of the enclosing `with` block."""
        hooks.run(self, feed_dict, session)

    def __reduce__(self) -> tuple[object, ...]:
        """A deep copy or an unpickled one is the operation of this name in a copy of the graph."""
        return operator.getitem, (self._graph, self._name)

    def __repr__(self) -> str:
        return f"<tg.Operation {self._name!r} type={self._type!r}>"


def is_well_formed(op: Operation) -> bool:
    """Whether a node is of a known op, with the attrs and the number of inputs that it needs."""
    return op.resolved.arity == len(op._inputs)


def constant_value(op: Operation) -> TensorValue | None:
    """The value of a `Const`, with no array made yet. None for any other node, or a broken one."""
    attr = op.attrs.entries.get("value") if op.type == "Const" else None
    return attr.value if attr is not None and attr.kind == "tensor" else None
