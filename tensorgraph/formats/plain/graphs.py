"""Nodes, and the headers of functions and graphs, as plain mappings."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager

from google.protobuf.message import DecodeError

from tensorgraph.errors import LimitError
from tensorgraph.formats.plain.attrs import hint_of, plain_attr, read_attr
from tensorgraph.formats.plain.checks import (
    Plain,
    PlainError,
    Unquoted,
    at,
    each,
    mapping,
    resolved,
    utf8,
)
from tensorgraph.formats.plain.messages import fields_by_key, plain_message, read_message
from tensorgraph.formats.plain.shapes import read_dtype
from tensorgraph.formats.weights import WeightsReader, WeightsWriter
from tensorgraph.graph.serde.node_def import NodeReader
from tensorgraph.proto import wire
from tensorgraph.proto.graph_pb2 import FunctionDef, GraphDef, NodeDef
from tensorgraph.proto.wire import Buffer, delimited
from tensorgraph.registry.catalog import find_schema

_NAME, _OP, _INPUT, _DEVICE, _ATTR = range(1, 6)
_OTHER_KEYS = ("experimental_debug_info", "experimental_type", "raw")
_NODE_KEYS = dict.fromkeys(["name", "op", "inputs", "device", "attrs", *_OTHER_KEYS])
_SIGNATURE_KEYS = ("name", "inputs", "outputs")
FUNCTION_KEYS = (*_SIGNATURE_KEYS, *fields_by_key(FunctionDef.DESCRIPTOR), "raw")
GRAPH_KEYS = (*fields_by_key(GraphDef.DESCRIPTOR), "raw")
_SMALL_ATTR = 200
_SMALL_TAIL = 1000
_MAX_CACHED = 20_000


class PlainWriter:
    """Makes plain values of serialized messages. Equal attrs share their value: do not edit it."""

    def __init__(self, weights: WeightsWriter | None) -> None:
        self._weights = weights
        self._node_reader = NodeReader()
        self._tails: dict[tuple[bool, bytes | None], dict[str, Plain]] = {}
        self._attrs: dict[tuple[bytes, bool], tuple[str, Plain]] = {}

    def graph(self, data: Buffer) -> tuple[dict[str, Plain], list[Buffer], list[memoryview]]:
        """A GraphDef's header (its other fields), its serialized nodes and its functions."""
        others: list[Buffer] = []
        nodes = list(wire.each_payload(data, GraphDef.NODE_FIELD_NUMBER, others))
        libraries, rest = wire.split(b"".join(others), GraphDef.LIBRARY_FIELD_NUMBER)
        functions, library = wire.split(wire.merged(libraries), 1)
        if library or (libraries and not functions):
            rest += delimited(GraphDef.LIBRARY_FIELD_NUMBER, library)
        return plain_message(wire.parse(GraphDef, rest), self._weights), nodes, functions

    def function(self, data: Buffer) -> tuple[dict[str, Plain], list[Buffer]]:
        """A FunctionDef's header (its other fields) and its serialized nodes."""
        others: list[Buffer] = []
        nodes = list(wire.each_payload(data, FunctionDef.NODE_DEF_FIELD_NUMBER, others))
        plain = plain_message(wire.parse(FunctionDef, b"".join(others)), self._weights)
        signature = plain.get("signature", {})
        hoisted = {key: signature.pop(key) for key in _SIGNATURE_KEYS if key in signature}
        if hoisted and not signature:
            del plain["signature"]
        return hoisted | plain, nodes

    def node(self, data: Buffer) -> dict[str, Plain]:
        """A NodeDef: `name` and `op`, and where it has them `inputs`, `device` and `attrs`."""
        name, op, inputs, device, attrs = self._node_reader.read(data)
        plain: dict[str, Plain] = {"name": name, "op": op}
        if inputs:
            plain["inputs"] = inputs
        if device:
            plain["device"] = device
        tail = attrs.chunks()
        key = op == "Const", b"".join(tail) if sum(map(len, tail)) < _SMALL_TAIL else None
        known = self._tails.get(key)
        if known is None:
            known = self._plain_tail(wire.merged(tail), key[0])
            if key[1] is not None and len(self._tails) < _MAX_CACHED:
                self._tails[key] = known
        return plain | known

    def _plain_tail(self, data: Buffer, is_const: bool) -> dict[str, Plain]:
        """A node's attrs, and its debug info, type and unknown fields."""
        others: list[Buffer] = []
        entries = list(wire.each_payload(data, _ATTR, others))
        attrs = self._plain_attrs(entries, is_const, others)
        rare = plain_message(wire.parse(NodeDef, b"".join(others)), self._weights) if others else {}
        attrs |= rare.pop("attrs", {})
        return {"attrs": attrs} | rare if attrs else rare

    def _plain_attrs(
        self, entries: list[Buffer], is_const: bool, others: list[Buffer]
    ) -> dict[str, Plain]:
        attrs, value = {}, None
        for entry in entries:
            key = bytes(entry) if len(entry) < _SMALL_ATTR else b""
            known = self._attrs.get((key, is_const))
            if known is None:
                name, data = _split_entry(entry)
                if name is None:
                    others.append(delimited(_ATTR, entry))
                    continue
                if is_const and name == "value":
                    value = data
                    continue
                known = name, plain_attr(data, hint_of(name), self._weights)
                if key and len(self._attrs) < _MAX_CACHED:
                    self._attrs[key, is_const] = known
            attrs[known[0]] = known[1]
        if value is not None:
            attrs["value"] = plain_attr(value, "tensor", self._weights, dtype=_own_dtype(attrs))
        return {name: attrs[name] for name in sorted(attrs, key=_attr_order)}


def _attr_order(name: str) -> tuple[bool, str]:
    return name.startswith("_"), name


def _split_entry(entry: Buffer) -> tuple[str | None, Buffer]:
    """A map entry's key and value; no key if the entry itself has unknown fields."""
    name, values = "", []
    for number, kind, _, payload, end in wire.fields(entry):
        if kind != wire.DELIMITED or number > 2:
            return None, b""
        if number == 1:
            name = str(entry[payload:end], "utf-8")
        else:
            values.append(entry[payload:end])
    return name, wire.merged(values)


def _own_dtype(attrs: dict[str, Plain]) -> int | None:
    """The dtype that a Const's value has unless it says otherwise."""
    dtype = attrs.get("dtype")
    is_type = isinstance(dtype, str | int) and not isinstance(resolved(dtype), bool)
    return at("dtype", read_dtype, dtype) if is_type else None


@contextmanager
def _nesting_limited() -> Iterator[None]:
    try:
        yield
    except (RecursionError, DecodeError):  # Protobuf copies a message by parsing it.
        raise LimitError("A value is nested too deeply.") from None


class PlainReader:
    """Makes serialized messages of plain values, or raises a `PlainError`."""

    def __init__(self, weights: WeightsReader) -> None:
        self._weights = weights
        self._entries: dict[tuple[str, str | None, type, Plain], bytes] = {}

    @_nesting_limited()
    def graph(self, header: Plain, nodes: Iterable[Buffer], functions: Iterable[Buffer]) -> bytes:
        """A GraphDef of its header and its serialized nodes and functions."""
        rest = GraphDef()
        read_message(header, rest, self._weights)
        chunks = _repeated(GraphDef.NODE_FIELD_NUMBER, nodes)
        library = _repeated(1, functions)
        if library or rest.HasField("library"):
            library.append(wire.serialize(rest.library))
            chunks.append(wire.header(GraphDef.LIBRARY_FIELD_NUMBER, sum(map(len, library))))
            rest.ClearField("library")
        return b"".join([*chunks, *library, wire.serialize(rest)])

    @_nesting_limited()
    def function(self, header: Plain, nodes: Iterable[Buffer]) -> bytes:
        """A FunctionDef of its header and its serialized nodes."""
        header = dict(mapping(header, FUNCTION_KEYS))
        hoisted = {key: header.pop(key) for key in _SIGNATURE_KEYS if key in header}
        first, rest = FunctionDef(), FunctionDef()
        if hoisted:
            read_message(hoisted, rest.signature, self._weights)
        read_message(header, rest, self._weights)
        if rest.HasField("signature"):
            first.signature.MergeFrom(rest.signature)
            first.signature.SetInParent()
            rest.ClearField("signature")
        body = _repeated(FunctionDef.NODE_DEF_FIELD_NUMBER, nodes)
        return b"".join([wire.serialize(first), *body, wire.serialize(rest)])

    @_nesting_limited()
    def node(self, value: Plain, kinds: Mapping[str, str] | None = None) -> bytes:
        """A NodeDef. `kinds`, such as `{"alpha": "float"}`, decide what bare attr values are."""
        node = mapping(value, _NODE_KEYS)
        chunks: list[Buffer] = []
        for number, key in (_NAME, "name"), (_OP, "op"):
            if key not in node or (type(node[key]) is Unquoted and not node[key]):
                raise PlainError(f"A node needs its {key!r}.")
            if word := at(key, utf8, node[key]):
                chunks.append(delimited(number, word))
        if "inputs" in node:
            chunks += [delimited(_INPUT, name) for name in at("inputs", _names, node["inputs"])]
        if "device" in node and (device := at("device", utf8, node["device"])):
            chunks.append(delimited(_DEVICE, device))
        if "attrs" in node:
            chunks += at("attrs", self._attrs, node["attrs"], node["op"] == "Const", kinds or {})
        if rare := {key: node[key] for key in _OTHER_KEYS if key in node}:
            rest = NodeDef()
            read_message(rare, rest, self._weights)
            chunks.append(wire.serialize(rest))
        return b"".join(chunks)

    def node_by_hand(self, value: Plain) -> bytes:
        """A NodeDef whose bare attr values are of the kinds that its op declares."""
        schema = find_schema(str(mapping(value).get("op")))
        specs = schema.attrs if schema else {}
        return self.node(value, {name: spec.kind for name, spec in specs.items()})

    def _attrs(self, value: Plain, is_const: bool, kinds: Mapping[str, str]) -> list[Buffer]:
        attrs = mapping(value)
        chunks: list[Buffer] = []
        for name in sorted(attrs):
            attr, hint = attrs[name], kinds.get(name) or hint_of(name)
            if is_const and name == "value":
                chunks += self._entry(name, attr, "tensor", _own_dtype(attrs))
            elif type(attr) in (str, Unquoted, bool, int):
                key = name, hint, type(attr), attr
                if key not in self._entries:
                    self._entries[key] = b"".join(self._entry(name, attr, hint, None))
                chunks.append(self._entries[key])
            else:
                chunks += self._entry(name, attr, hint, None)
        return chunks

    def _entry(self, name: str, value: Plain, hint: str | None, dtype: int | None) -> list[Buffer]:
        data = at(name, read_attr, value, hint, self._weights, dtype)
        front = delimited(1, utf8(name)) + wire.header(2, len(data))
        return [wire.header(_ATTR, len(front) + len(data)) + front, data]


def _names(value: Plain) -> list[bytes]:
    return [utf8(value)] if type(value) is str else each(value, utf8)


def _repeated(number: int, messages: Iterable[Buffer]) -> list[Buffer]:
    return [chunk for data in messages for chunk in (wire.header(number, len(data)), data)]
