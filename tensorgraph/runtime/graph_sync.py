"""What a session has been sent, and the GraphDef that brings it up to date."""

from __future__ import annotations

import re
import warnings
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from typing import NamedTuple, NoReturn

from tensorgraph.errors import GraphError, InvalidArgumentError, LimitError, Notice, listed
from tensorgraph.graph import Graph, Operation
from tensorgraph.graph.call_graph import runs_functions
from tensorgraph.graph.serde.node_def import encode_node
from tensorgraph.graph.traversal import needed_functions, reachable
from tensorgraph.proto import wire
from tensorgraph.proto.graph_pb2 import FunctionDefLibrary, GraphDef, VersionDef
from tensorgraph.proto.wire import Buffer
from tensorgraph.values.attrs import Attrs

_CLASH = r"function '(.+)' because a different function with the same name"
_BY_GRADIENTS = " `tg.gradients` edits a call, branch or loop whose body must not run twice."


class SentNode(NamedTuple):
    """An operation as it was when it was sent."""

    type: str
    device: str
    inputs: list[str]
    attrs: Attrs

    @classmethod
    def of(cls, op: Operation) -> SentNode:
        inputs = [tensor.name for tensor in op.inputs] + [other.name for other in op.control_inputs]
        return cls(op.type, op.device, inputs, op.attrs)


def required(roots: Iterable[Operation]) -> dict[Operation, None]:
    """The roots, their ancestors, and the operations whose device any of those must share."""

    def neighbours(op: Operation) -> list[Operation]:
        leaders = [op.graph[name] for name in op.attrs.colocations if name in op.graph]
        return op.dependencies() + [leader for leader in leaders if leader.device]

    return reachable(roots, neighbours)


class GraphSync:
    """The nodes and functions that a session has, by name. It can never change or drop one."""

    def __init__(self, extend: Callable[[bytes], None], producer: int) -> None:
        self.nodes: dict[str, SentNode] = {}
        self._functions: dict[str, bytes] = {}
        self._nameless_variables: list[str] = []
        self._trusted: Collection[str] = ()
        self._extend = extend
        self._versions = wire.serialize(GraphDef(versions=VersionDef(producer=producer)))

    def send(self, graph: Graph, ops: Collection[Operation]) -> None:
        """Ensure that the session has these operations, as they are now, and their functions."""
        nodes: dict[str, SentNode] = {}
        chunks: list[Buffer] = []
        for op in ops:
            _check_present(op, ops)
            node = SentNode.of(op)
            if op.name not in self.nodes:
                nodes[op.name] = node
                chunks += wire.framed(GraphDef.NODE_FIELD_NUMBER, encode_node(op))
            elif self.nodes[op.name] != node and op.name not in self._trusted:
                _refuse_edit(f"The operation {op.name!r}", _BY_GRADIENTS * runs_functions(op))
        functions = {}
        for function in needed_functions(ops):
            encoded = b"".join(function.encode())
            if function.name not in self._functions:
                functions[function.name] = encoded
            elif self._functions[function.name] != encoded:
                _refuse_edit(f"The function {function.name!r}")
        if not nodes:
            return
        chunks += [*_library(graph, functions), self._versions]
        if sum(map(len, chunks)) > wire.MAX_MESSAGE_BYTES:
            raise LimitError(
                "This run needs more than 2 GiB of graph, which is protobuf's limit. "
                "Feed the largest constants, or keep them in variables."
            )
        try:
            self._extend(b"".join(chunks))
        except KeyboardInterrupt:
            # Python raises this only once the library has returned, having taken the nodes.
            self._record(nodes, functions)
            raise
        except InvalidArgumentError as error:
            # The library may keep the functions that came with nodes that it refused.
            if clash := re.search(_CLASH, str(error)):
                _refuse_edit(f"The function {clash[1]!r}")
            raise
        self._record(nodes, functions)

    @contextmanager
    def trusting(self, names: Iterable[str]) -> Iterator[None]:
        """A block in which operations of these names are not compared with those that were sent."""
        self._trusted = set(names)
        try:
            yield
        finally:
            self._trusted = ()

    def _record(self, nodes: dict[str, SentNode], functions: dict[str, bytes]) -> None:
        self.nodes.update(nodes)
        self._functions.update(functions)
        nameless = [
            name
            for name, node in nodes.items()
            if node.type == "VarHandleOp" and not node.attrs.get("shared_name")
        ]
        self._nameless_variables += nameless
        if nameless and len(self._nameless_variables) > 1:
            warnings.warn(
                f"{listed(self._nameless_variables)} have no `shared_name`, so TensorFlow takes "
                "them for one variable. Give each a name of its own.",
                Notice,
                stacklevel=2,
            )


def _check_present(op: Operation, ops: Collection[Operation]) -> None:
    if op.is_missing:
        users = [user.name for user in ops if op in user.dependencies()]
        raise GraphError(f"Cannot run {listed(users)}: the input {op.name!r} is not in the graph.")
    if op.graph[op.name] is not op:
        raise GraphError(f"Cannot run {op.name!r}, as two operations have that name. Rename one.")


def _refuse_edit(what: str, cause: str = "") -> NoReturn:
    raise GraphError(
        f"{what} was edited after it was sent to this session, which cannot change it.{cause} "
        "Call `session.reload()` to go on with the graph as it is now. Variables keep their values."
    )


def _library(graph: Graph, functions: dict[str, bytes]) -> list[Buffer]:
    if not functions:
        return []
    pairs = FunctionDefLibrary()
    for name, gradient in graph.functions.gradients.items():
        if name in functions:
            pairs.gradient.add(function_name=name, gradient_func=gradient)
    chunks: list[Buffer] = [wire.serialize(pairs)]
    for encoded in functions.values():
        chunks += wire.framed(FunctionDefLibrary.FUNCTION_FIELD_NUMBER, [encoded])
    return wire.framed(GraphDef.LIBRARY_FIELD_NUMBER, chunks)
