"""Functions, whose bodies are ordinary graphs."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING

from tensorgraph.errors import FormatError, GraphError
from tensorgraph.graph.names import check_text
from tensorgraph.graph.operation import Operation
from tensorgraph.graph.serde import function_def, node_def
from tensorgraph.graph.serde.graph_def import read_nodes
from tensorgraph.graph.tensor import Tensor
from tensorgraph.proto import wire
from tensorgraph.proto.graph_pb2 import FunctionDef
from tensorgraph.proto.wire import Buffer
from tensorgraph.registry.schema import OpSchema
from tensorgraph.values.attrs import Attr, Attrs
from tensorgraph.values.facts import Fact

if TYPE_CHECKING:
    from tensorgraph.graph.graph import Graph
    from tensorgraph.graph.library import Library

_NODE = FunctionDef.NODE_DEF_FIELD_NUMBER


class Function:
    """A function of a graph's library.

    Its `graph` is edited like any other. Besides the file's nodes, that has a boundary: an `_Arg`
    for each argument, a `_Retval` for each result, and a `NoOp` after the control outputs.
    """

    def __init__(self, library: Library, source: Buffer) -> None:
        self._library = library
        self._source: Buffer | None = source
        header: list[Buffer] = []
        self._nodes = list(wire.each_payload(source, _NODE, header))
        self._header = wire.parse(FunctionDef, b"".join(header))
        self._name: str = self._header.signature.name
        self._schema: OpSchema | None = None
        self._body: Graph | None = None
        self._arguments: list[Operation] = []
        self._results: list[Operation] = []
        self._boundary: set[Operation] = set()
        self.capture: Callable[[Tensor], Tensor] | None = None
        """While the body is being built: captures a tensor of an enclosing graph."""
        self.capture_control: Callable[[Operation], Operation] | None = None
        """Likewise for a control dependency."""
        self.is_finished_block = False
        """Whether this was traced as a branch or loop, and so grows only as the default graph."""

    def __repr__(self) -> str:
        return f"<tg.Function {self._name!r}>"

    def __reduce__(self) -> tuple[object, ...]:
        """A deep copy or an unpickled one belongs to the copy of the whole graph."""
        return getattr, (self.graph, "function")

    @property
    def name(self) -> str:
        return self._name

    @property
    def schema(self) -> OpSchema:
        """The signature, for a node that has the function's name as its op."""
        if self._schema is None:
            self._schema = OpSchema(self._header.signature)
        return self._schema

    @property
    def attrs(self) -> Attrs:
        """The function's own attrs, such as `_noinline`."""
        return Attrs.of({key: self._header.attr[key] for key in sorted(self._header.attr)})

    @property
    def graph(self) -> Graph:
        """The body."""
        return self._link() if self._body is None else self._body

    @property
    def operations(self) -> list[Operation]:
        """The body's operations without the boundary: the nodes that a file holds."""
        return [op for op in self.graph if op not in self._boundary]

    @property
    def inputs(self) -> list[Tensor]:
        """The arguments, as tensors of the body."""
        _ = self.graph
        return [op.output() for op in self._arguments]

    @property
    def outputs(self) -> list[Tensor]:
        """The tensors of the body that are returned."""
        _ = self.graph
        return [op.inputs[0] for op in self._results]

    @property
    def control_outputs(self) -> list[Operation]:
        """The operations that each call runs, even if no result needs them."""
        _ = self.graph
        return self._sink.control_inputs

    @property
    def exits(self) -> list[Operation]:
        """The `_Retval` of each result, and last the `NoOp`: all that a call needs leads here."""
        _ = self.graph
        return [*self._results, self._sink]

    def is_boundary(self, op: Operation) -> bool:
        """Whether an operation of the body represents part of the signature."""
        return op in self._boundary

    def add_input(self, fact: Fact, name: str = "arg") -> Tensor:
        """Append an argument of which `fact` holds in every call."""
        body = self.graph
        name = body.unique_name(function_def.argument_name(name))
        self._header.signature.input_arg.add(name=name)
        tensor = self._add_argument(body, name, fact).output()
        self.set_input(len(self._arguments) - 1, fact)
        return tensor

    def set_input(self, index: int, fact: Fact) -> None:
        """Change the dtype, shape and handle that an argument is declared with."""
        body, op = self.graph, self._arguments[index]
        function_def.declare_argument(self._header, index, fact.tensor_type())
        body._inference.given[op] = fact
        body.set_attr(op, "T", fact.dtype)

    def remove_input(self, index: int) -> None:
        """Remove an argument that the body no longer uses. Its callers are the caller's to edit."""
        body, op = self.graph, self._arguments[index]
        self._boundary.remove(op)
        try:
            body.remove(op)
        except GraphError:
            self._boundary.add(op)
            raise
        del self._arguments[index]
        function_def.remove_argument(self._header, index)

    def add_output(self, tensor: Tensor, name: str = "output") -> None:
        """Append a result."""
        body, signature = self.graph, self._header.signature
        name = body.unique_name(function_def.argument_name(name))
        self._add_result(body, name, tensor)
        signature.output_arg.add(name=name)
        self.set_output(len(self._results) - 1, tensor)

    def set_output(self, index: int, tensor: Tensor) -> None:
        """Return another tensor as a result, which takes its dtype."""
        self.graph.update(self._results[index], inputs=[tensor], attrs={"T": tensor.dtype})
        function_def.declare_dtype(self._header.signature.output_arg[index], tensor.dtype)

    def set_control_outputs(self, ops: Iterable[Operation]) -> None:
        """Choose the operations that each call runs, even if no result needs them."""
        self.graph.update(self._sink, control_inputs=ops)

    def set_attr(self, name: str, value: object) -> None:
        """Set one of the function's own attrs, or with None, remove it."""
        _ = self.graph
        check_text(name, "An attr's name")
        if value is None:
            self._header.attr.pop(name, None)
        else:
            self._header.attr[name].CopyFrom(Attr.of(value).proto())
        self._changed()

    def set_stateful(self, is_stateful: bool) -> None:
        """Mark whether a call has effects, so that the runtime neither merges nor drops calls."""
        _ = self.graph
        self._header.signature.is_stateful = is_stateful
        self._changed()

    def copy(self, name: str | None = None, *, library: Library | None = None) -> Function:
        """A clone, perhaps under another name or for another library, to which it is not added."""
        copy = Function(self._library if library is None else library, self._bytes())
        if name is not None and name != self._name:
            copy._name = copy._header.signature.name = name
            nodes = [chunk for node in copy._nodes for chunk in wire.framed(_NODE, [node])]
            copy._source = b"".join([wire.serialize(copy._header), *nodes])
        return copy

    def as_function_def(self) -> FunctionDef:
        """A copy of the function as a message."""
        return wire.parse(FunctionDef, self._bytes())

    def encode(self) -> list[Buffer]:
        """The bytes of the FunctionDef in pieces: those it was read from, unless it was edited."""
        if self._source is not None:
            return [self._source]
        function_def.name_boundary(
            self._header,
            arguments=[op.name for op in self._arguments],
            results=[node_def.reference(tensor) for tensor in self.outputs],
            control_outputs=[op.name for op in self.control_outputs],
        )
        chunks: list[Buffer] = [wire.serialize(self._header)]
        for op in self.operations:
            chunks += wire.framed(_NODE, node_def.encode_node(op))
        return chunks

    def _bytes(self) -> Buffer:
        return b"".join(self.encode()) if self._source is None else self._source

    def _link(self) -> Graph:
        # Until `_body` is set, adding to the body does not count as a change.
        body, header = self._library.graph._new_body(self), self._header
        for arg, declared in zip(header.signature.input_arg, function_def.arguments(header)):
            self._add_argument(body, arg.name, declared.fact())
        try:
            read_nodes(body, self._nodes)
        except FormatError as error:
            raise FormatError(f"in function {self._name!r}, {error}") from None
        for arg in header.signature.output_arg:
            # No argument or result that is added later may have this name.
            body._name_counts.setdefault(arg.name.lower(), 1)
            returned = header.ret.get(arg.name, f"<result {arg.name}>")
            tensors = node_def.body_tensors(body, returned) or [body._missing_op(returned).output()]
            op = self._add_result(body, arg.name, tensors[0])
            op._attrs = Attrs.of({"T": function_def.declared_dtype(arg)})
        self._sink = self._add_boundary(body, "NoOp", body.unique_name("control_outputs"), {})
        control_inputs = sorted(f"^{name}" for name in header.control_ret.values())
        node_def.link(body, [(self._sink, control_inputs)])
        self._body = body
        return body

    def _add_boundary(
        self, body: Graph, op_type: str, name: str, attrs: dict[str, object]
    ) -> Operation:
        op = Operation(body, name, op_type, Attrs.of(attrs))
        self._boundary.add(op)
        body._insert(op)
        return op

    def _add_argument(self, body: Graph, name: str, fact: Fact) -> Operation:
        op = self._add_boundary(body, "_Arg", name, {"T": fact.dtype})
        self._arguments.append(op)
        body._inference.given[op] = fact
        return op

    def _add_result(self, body: Graph, name: str, tensor: Tensor) -> Operation:
        body._tensor(tensor)
        op = self._add_boundary(body, "_Retval", body.unique_name(f"{name}_RetVal"), {})
        op._inputs = (tensor,)
        if body._use_index:
            body._use_index.add(op)
        self._results.append(op)
        return op

    def _changed(self) -> None:
        if self._body is not None:
            self._source = self._schema = None
            if self._library._by_name.get(self._name) is self:
                self._library._changed(self._name)
