"""Attr values: decoded from their bytes on first use, and written back as they were read."""

from __future__ import annotations

import numbers
import operator
import reprlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from tensorgraph.errors import DTypeError, Error, FormatError, UnknownNameError, suggest
from tensorgraph.proto import wire
from tensorgraph.proto.graph_pb2 import AttrValue, NameAttrList, NodeDef, TensorProto
from tensorgraph.proto.wire import LARGE_BYTES, Buffer
from tensorgraph.values import dtypes
from tensorgraph.values.arrays import encode_text
from tensorgraph.values.tensor_shape import TensorShape
from tensorgraph.values.tensors import TensorValue

COLOCATION = "_class"
STORED_SHAPES = "_output_shapes"
_LOCATION = b"loc:@"
_ATTR = NodeDef.ATTR_FIELD_NUMBER
_TENSOR = AttrValue.TENSOR_FIELD_NUMBER
_KEY, _VALUE = 1, 2
_SMALL_ENTRY = 256


class AttrPlaceholder(NamedTuple):
    """In a function's body, the value that the caller gives to the function's attr `name`."""

    name: str


class FunctionRef:
    """A function of the graph's library by name, with values for its attrs."""

    __slots__ = ("attrs", "name")

    def __init__(self, name: str, attrs: Mapping[str, object] | None = None) -> None:
        self.name = name
        self.attrs = Attrs.of(attrs or {})

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, FunctionRef):
            return False
        return self.name == other.name and self.attrs == other.attrs

    def __hash__(self) -> int:
        return hash(self.name)

    def __repr__(self) -> str:
        return f"FunctionRef({self.name!r}{f', {self.attrs}' if self.attrs else ''})"


def _to_float(value: object) -> float:
    if not isinstance(value, numbers.Real):
        raise TypeError
    with np.errstate(over="ignore"):
        return float(np.float32(value))


def _to_int(value: Any) -> int:
    number = operator.index(value)
    if not -(2**63) <= number < 2**63:
        raise TypeError
    return number


def _to_bool(value: object) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise TypeError
    return bool(value)


def _to_bytes(value: object) -> bytes:
    if not isinstance(value, str | bytes):
        raise TypeError
    return encode_text(value)


def _to_tensor(value: Any) -> TensorValue:
    if wire.is_message(value, "TensorProto"):
        return TensorValue.decode(wire.serialize(value))
    return value if isinstance(value, TensorValue) else TensorValue.of(value)


def _to_function(value: Any) -> FunctionRef:
    if wire.is_message(value, "NameAttrList"):
        return _read_function(value)
    name = getattr(value, "name", value)
    if not isinstance(name, str):
        raise TypeError
    return value if isinstance(value, FunctionRef) else FunctionRef(name)


def _read_function(proto: NameAttrList) -> FunctionRef:
    return FunctionRef(proto.name, {key: proto.attr[key] for key in sorted(proto.attr)})


def _write_function(function: FunctionRef) -> NameAttrList:
    protos = {key: attr.proto() for key, attr in function.attrs.entries.items()}
    return NameAttrList(name=function.name, attr=protos)


def _write_tensor(value: TensorValue) -> TensorProto:
    return wire.parse(TensorProto, b"".join(value.chunks()))


def _same(value: Any) -> Any:
    return value


class _Kind(NamedTuple):
    field: str
    classes: tuple[type, ...]
    convert: Callable[[Any], Any]
    read: Callable[[Any], Any] = _same
    write: Callable[[Any], Any] = _same


_KINDS = {
    "bool": _Kind("b", (bool, np.bool_), _to_bool),
    "int": _Kind("i", (int, np.integer), _to_int),
    "float": _Kind("f", (float, np.floating), _to_float),
    "string": _Kind("s", (str, bytes), _to_bytes),
    "type": _Kind(
        "type",
        (dtypes.DType, np.dtype, type),
        dtypes.as_dtype,
        dtypes.from_enum,
        operator.attrgetter("as_datatype_enum"),
    ),
    "shape": _Kind("shape", (TensorShape,), TensorShape, TensorShape, TensorShape.as_proto),
    "tensor": _Kind("tensor", (np.ndarray, TensorValue), _to_tensor, _to_tensor, _write_tensor),
    "func": _Kind("func", (FunctionRef,), _to_function, _read_function, _write_function),
}
_KIND_OF_FIELD = {kind.field: name for name, kind in _KINDS.items()}


class Attr:
    """One attr's kind and immutable value.

    The kind is as op signatures spell it (`int`, `list(shape)`), or else `list` for an empty list,
    `placeholder`, or `unset`. A list is a tuple, and a tensor is a `TensorValue`.
    """

    __slots__ = ("_encoded", "kind", "value")

    def __init__(self, kind: str, value: Any, encoded: Buffer | None = None) -> None:
        self.kind = kind
        self.value = value
        self._encoded = encoded

    @classmethod
    def of(cls, value: Any, kind: str | None = None) -> Attr:
        """An attr of `kind` from a Python value or an AttrValue. The kind may be inferred."""
        if isinstance(value, Attr):
            return value
        if wire.is_message(value, "AttrValue"):
            return cls.decode(wire.serialize(value))
        if isinstance(value, AttrPlaceholder):
            return cls("placeholder", value)
        kind = kind or _guess_kind(value)
        try:
            if not kind.startswith("list"):
                return cls(kind, _KINDS[kind].convert(value))
            if isinstance(value, str | bytes):
                raise TypeError
            items = tuple([_KINDS[kind[5:-1]].convert(item) for item in value])
            return cls(kind if items else "list", items)
        except (TypeError, KeyError, OverflowError) as error:
            if isinstance(error, Error):
                raise
            raise DTypeError(f"Expected {kind}, but got {reprlib.repr(value)}.") from None

    @classmethod
    def decode(cls, encoded: Buffer) -> Attr:
        """An attr over the bytes of an AttrValue."""
        if len(encoded) and encoded[0] == _TENSOR << 3 | wire.DELIMITED:
            size, start = wire.read_varint(encoded, 1)
            if start + size == len(encoded):
                return cls("tensor", TensorValue.decode(encoded[start:]), encoded)
        proto = wire.parse(AttrValue, encoded)
        field = proto.WhichOneof("value")
        if field is None:
            return cls("unset", None, encoded)
        if field == "placeholder":
            return cls(field, AttrPlaceholder(proto.placeholder), encoded)
        if field != "list":
            name = _KIND_OF_FIELD[field]
            return cls(name, _KINDS[name].read(getattr(proto, field)), encoded)
        for descriptor, items in proto.list.ListFields():
            name = _KIND_OF_FIELD[descriptor.name]
            return cls(f"list({name})", tuple(map(_KINDS[name].read, items)), encoded)
        return cls("list", (), encoded)

    def has_kind(self, kind: str) -> bool:
        """Whether the value is valid where a signature asks for `kind`."""
        return self.kind == kind or (self.kind in ("list", "unset") and kind.startswith("list"))

    def plain(self) -> Any:
        """The value as users get it: lists as lists, and tensors as read-only arrays."""
        if type(self.value) is tuple:
            return [v.array() if isinstance(v, TensorValue) else v for v in self.value]
        return self.value.array() if self.kind == "tensor" else self.value

    def chunks(self) -> list[Buffer]:
        """The bytes of the AttrValue in pieces, with weights not copied."""
        if self._encoded is None:
            if self.kind == "tensor":
                return wire.framed(_TENSOR, self.value.chunks())
            self._encoded = wire.serialize(self._write())
        return [self._encoded]

    def _write(self) -> AttrValue:
        fields: dict[str, Any]
        if self.kind == "placeholder":
            fields = {"placeholder": self.value.name}
        elif self.kind == "list":
            fields = {"list": {}}
        elif self.kind in _KINDS:
            fields = {_KINDS[self.kind].field: _KINDS[self.kind].write(self.value)}
        else:
            kind = _KINDS[self.kind[5:-1]]
            fields = {"list": {kind.field: list(map(kind.write, self.value))}}
        return AttrValue(**fields)

    def proto(self) -> AttrValue:
        """A copy of the raw message."""
        return wire.parse(AttrValue, b"".join(self.chunks()))

    def __eq__(self, other: object) -> bool:
        """Whether both encode the same message."""
        if not isinstance(other, Attr) or self.kind != other.kind:
            return False
        return self is other or wire.serialize(self.proto()) == wire.serialize(other.proto())

    def __hash__(self) -> int:
        return hash(self.kind)

    def __repr__(self) -> str:
        return f"Attr({self.kind!r}, {self.value!r})"


def _guess_kind(value: object) -> str:
    if isinstance(value, list | tuple):
        kinds = {_guess_kind(item) for item in value}
        if len(kinds) <= 1 or kinds == {"int", "float"}:
            return f"list({min(kinds, default='int')})"
    for name, kind in _KINDS.items():
        if isinstance(value, kind.classes):
            return name
    raise DTypeError(
        f"Cannot tell what kind of attr {reprlib.repr(value)} is. Give a bool, int, float, string, "
        "DType, TensorShape, array or FunctionRef, a list of one of these, or an AttrValue."
    )


class Attrs(Mapping[str, Any]):
    """A node's attrs as a read-only mapping to plain values.

    It also carries the node's other trailing fields, such as debug info and unknown ones. Nodes
    of one op with the same attrs share one object.
    """

    __slots__ = ("_encoded", "_entries", "_rest", "resolved")

    def __init__(
        self, entries: dict[str, Attr] | None, rest: bytes = b"", encoded: Buffer | None = None
    ) -> None:
        self._entries = entries
        self._rest = rest
        self._encoded = encoded
        self.resolved: Any = None
        """The registry's cache of these attrs, resolved against the last op that used them."""

    @classmethod
    def of(cls, values: Mapping[str, object]) -> Attrs:
        """Attrs from Python values, whose kinds are inferred."""
        if isinstance(values, Attrs):
            return values
        return cls({key: Attr.of(value) for key, value in values.items()})

    @property
    def entries(self) -> Mapping[str, Attr]:
        """Each attr with its kind, and with tensors not yet expanded."""
        if self._entries is None:
            assert self._encoded is not None
            rest: list[Buffer] = []
            decode = small_entry if len(self._encoded) <= _SMALL_ENTRY else _any_entry
            self._entries = dict(map(decode, wire.each_payload(self._encoded, _ATTR, rest)))
            self._rest = b"".join(rest)
        return self._entries

    @property
    def rest(self) -> bytes:
        """The encoded fields of the node that are neither attrs nor name, op, inputs or device."""
        _ = self.entries
        return self._rest

    def entry(self, name: str) -> Attr:
        """One attr with its kind."""
        if name not in self.entries:
            raise UnknownNameError(f"There is no attr {name!r}.{suggest(name, self)}")
        return self.entries[name]

    def kind(self, name: str) -> str:
        """An attr's kind, such as `int` or `list(shape)`."""
        return self.entry(name).kind

    def proto(self, name: str) -> AttrValue:
        """A copy of an attr's raw message."""
        return self.entry(name).proto()

    def updated(self, changes: Mapping[str, object]) -> Attrs:
        """A copy with these attrs set, or where the value is None, left out."""
        merged = {**self.entries, **changes}
        return Attrs({k: Attr.of(v) for k, v in merged.items() if v is not None}, self._rest)

    def may_mention(self, text: bytes) -> bool:
        """False if no key or string holds `text`, which is often known without decoding."""
        return not isinstance(self._encoded, bytes) or text in self._encoded

    @property
    def colocations(self) -> list[str]:
        """The names of the nodes that this one must share a device with."""
        attr = self.entries.get(COLOCATION) if self.may_mention(_LOCATION) else None
        if attr is None or attr.kind != "list(string)":
            return []
        found = [item[len(_LOCATION) :] for item in attr.value if item.startswith(_LOCATION)]
        return [name.decode(errors="surrogateescape") for name in found]

    def with_colocations(self, names: Iterable[str]) -> Attrs:
        """A copy that is colocated with just these nodes."""
        return self.updated({COLOCATION: [f"loc:@{name}" for name in dict.fromkeys(names)] or None})

    def functions(self) -> Iterator[FunctionRef]:
        """The functions that the attrs name, also within the attrs of those references."""
        for attr in self.entries.values():
            if "func" in attr.kind:
                for function in attr.value if attr.kind != "func" else [attr.value]:
                    yield function
                    yield from function.attrs.functions()

    def chunks(self) -> list[Buffer]:
        """The trailing fields of the NodeDef in pieces, with weights not copied."""
        if self._encoded is not None:
            return [self._encoded]
        chunks: list[Buffer] = []
        for key, attr in sorted(self.entries.items()):
            chunks += wire.framed(
                _ATTR, [wire.delimited(_KEY, key.encode()), *wire.framed(_VALUE, attr.chunks())]
            )
        chunks.append(self._rest)
        if sum(map(len, chunks)) > LARGE_BYTES:
            return chunks
        self._encoded = b"".join(chunks)
        return [self._encoded]

    def __getitem__(self, name: str) -> Any:
        return self.entry(name).plain()

    def get(self, name: str, default: object = None) -> Any:
        return self[name] if name in self.entries else default

    def __contains__(self, name: object) -> bool:
        return name in self.entries

    def __iter__(self) -> Iterator[str]:
        return iter(self.entries)

    def __len__(self) -> int:
        return len(self.entries)

    def __eq__(self, other: object) -> bool:
        if isinstance(other, Mapping):
            with suppress(DTypeError):
                return self is other or self.entries == Attrs.of(other).entries
        return False

    def __repr__(self) -> str:
        return repr({key: attr.value for key, attr in self.entries.items()})


def _entry(encoded: Buffer) -> tuple[str, Attr]:
    key: Buffer = b""
    value: Buffer = b""
    for number, kind, _, payload, end in wire.fields(encoded):
        if kind == wire.DELIMITED and number == _KEY:
            key = encoded[payload:end]
        elif kind == wire.DELIMITED and number == _VALUE:
            value = b"".join([value, encoded[payload:end]]) if value else encoded[payload:end]
    try:
        return str(key, "utf-8"), Attr.decode(value)
    except UnicodeDecodeError:
        raise FormatError("an attr's name is not UTF-8") from None


def _any_entry(encoded: Buffer) -> tuple[str, Attr]:
    return small_entry(encoded) if len(encoded) <= _SMALL_ENTRY else _entry(encoded)


# Most attrs are alike in many nodes.
small_entry = lru_cache(maxsize=4096)(_entry)
