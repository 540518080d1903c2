"""The functions of one graph."""

from __future__ import annotations

import zlib
from collections.abc import Hashable, Iterator, Mapping
from typing import TYPE_CHECKING, Any

from tensorgraph.errors import GraphError, UnknownNameError, suggest
from tensorgraph.graph.function import Function
from tensorgraph.graph.inference.calls import Calls
from tensorgraph.proto import wire
from tensorgraph.proto.graph_pb2 import FunctionDef, FunctionDefLibrary
from tensorgraph.proto.wire import Buffer
from tensorgraph.registry import catalog
from tensorgraph.registry.schema import OpSchema

if TYPE_CHECKING:
    from tensorgraph.graph.graph import Graph

_FUNCTION = FunctionDefLibrary.FUNCTION_FIELD_NUMBER
# A smaller function is checked by protobuf when loaded, and linked only when its body is needed.
_EAGER_BYTES = 2**20


class Library(Mapping[str, Function]):
    """A graph's functions by name, in file order."""

    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self._functions: dict[Function, None] = {}
        self._by_name: dict[str, Function] = {}
        # The library's other fields, such as gradients; None if the file has no library.
        self._rest: bytes | None = None
        self._calls = Calls(self)
        self.traces: dict[Hashable, Any] = {}
        """What `tg.function` has built here, which lives as long as the graph does."""

    def __getitem__(self, name: str) -> Function:
        if name not in self._by_name:
            raise UnknownNameError(f"The graph has no function {name!r}.{suggest(name, self)}")
        return self._by_name[name]

    def get(self, name: str, default: Any = None) -> Any:
        return self._by_name.get(name, default)

    def __contains__(self, name: object) -> bool:
        return name in self._by_name

    def __iter__(self) -> Iterator[str]:
        return iter(list(self._by_name))

    def __len__(self) -> int:
        return len(self._by_name)

    def __repr__(self) -> str:
        return f"<functions {list(self)}>"

    def clashes(self) -> list[str]:
        """The names that the file gives to two different functions, or pairs with two gradients."""
        names = [
            function.name
            for function in self._functions
            if function is not (first := self._by_name.get(function.name, function))
            and function.as_function_def() != first.as_function_def()
        ]
        pairs, last = wire.parse(FunctionDefLibrary, self._rest or b"").gradient, self.gradients
        return names + [p.function_name for p in pairs if last[p.function_name] != p.gradient_func]

    def find_schema(self, op_type: str) -> OpSchema | None:
        """The signature of a function or a registered op, or None."""
        function = self._by_name.get(op_type)
        return catalog.find_schema(op_type) if function is None else function.schema

    def unique_name(self, name: str) -> str:
        """`name`, or with a number after it, so that no function or op has it."""
        unique, count = name, len(self)
        while self.find_schema(unique) is not None:
            unique, count = f"{name}_{count}", count + 1
        return unique

    def create(self, name: str) -> Function:
        """An empty function, to be built and then given to `add`."""
        header = FunctionDef()
        header.signature.name = name
        return Function(self, wire.serialize(header))

    def adopt(self, function: Function) -> Function:
        """Add a function that `create` or `copy` gave, with a checksum of it on its name.

        So the functions of two files do not clash when a host imports both into one graph.
        """
        _ = function.graph
        function._changed()
        checksum = 0
        for chunk in function.encode():
            checksum = zlib.crc32(chunk, checksum)
        name = self.unique_name(f"{function.name}_{checksum:08x}")
        function._name = function._header.signature.name = name
        return self.add(function)

    def add(self, function: Function | FunctionDef | bytes) -> Function:
        """Add a function under its name, which must be free. Another graph's is copied."""
        if not isinstance(function, Function):
            function = Function(self, wire.message_bytes(function, "FunctionDef"))
        elif function._library is not self:
            function = function.copy(library=self)
        if function.name in self._by_name:
            raise GraphError(f"The graph already has a function {function.name!r}.")
        self._insert(function)
        self.graph._source = None
        self._calls.forget(function.name)
        return function

    def remove(self, name: str) -> None:
        """Remove a function, and the records that pair it with a gradient."""
        del self._functions[self[name]], self._by_name[name]
        if name in self.gradients.keys() | self.gradients.values():
            self.set_gradients({f: g for f, g in self.gradients.items() if name not in (f, g)})
        self._changed(name)

    @property
    def gradients(self) -> dict[str, str]:
        """The names of the functions that have a gradient function, with the name of that."""
        rest = wire.parse(FunctionDefLibrary, self._rest or b"")
        return {pair.function_name: pair.gradient_func for pair in rest.gradient}

    def set_gradients(self, gradients: Mapping[str, str]) -> None:
        """Replace the pairs that `gradients` gives."""
        rest = wire.parse(FunctionDefLibrary, self._rest or b"")
        del rest.gradient[:]
        for name, gradient in gradients.items():
            rest.gradient.add(function_name=name, gradient_func=gradient)
        self._rest = wire.serialize(rest)
        self.graph._source = None

    def _insert(self, function: Function) -> None:
        self._functions[function] = None
        self._by_name.setdefault(function.name, function)

    def _changed(self, name: str) -> None:
        self.graph._changed()
        self._calls.forget(name)

    def _read(self, libraries: list[memoryview]) -> None:
        eager = []
        for library in libraries:
            sources, rest = wire.split(library, _FUNCTION)
            wire.parse(FunctionDefLibrary, rest)
            self._rest = (self._rest or b"") + rest
            for source in sources:
                function = Function(self, source)
                self._insert(function)
                if len(source) > _EAGER_BYTES:
                    eager.append(function)
                else:
                    wire.parse(FunctionDef, source)
        for function in eager:
            function._link()

    def _encode(self) -> list[Buffer] | None:
        if self._rest is None and not self._functions:
            return None
        chunks = [c for f in self._functions for c in wire.framed(_FUNCTION, f.encode())]
        return [*chunks, self._rest or b""]

    def _copy(self, graph: Graph) -> Library:
        copy = Library(graph)
        copy._rest = self._rest
        for function in self._functions:
            copy._insert(function.copy(library=copy))
        return copy
