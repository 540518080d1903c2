"""Sharing attrs among the nodes of a file, so that what repeats is checked and decoded once."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

from tensorgraph.errors import FormatError
from tensorgraph.proto import wire
from tensorgraph.proto.graph_pb2 import AttrValue, NodeDef, TensorProto
from tensorgraph.proto.wire import LARGE_BYTES, Buffer
from tensorgraph.values.attrs import COLOCATION, Attr, Attrs
from tensorgraph.values.tensors import TensorValue

_ATTR = NodeDef.ATTR_FIELD_NUMBER
_TENSOR = AttrValue.TENSOR_FIELD_NUMBER
_KEY, _VALUE = 1, 2
# Shorter attrs hold scalars and shapes, which repeat and so are shared whole.
_SMALLEST_WEIGHTS = 48
# Making a mould costs about as much as checking this many constants.
_PARSES_PER_MOULD = 12
# Up to here, protobuf checks attrs sooner than we can, though it copies them to do so.
_MOST_BYTES_TO_COPY = 2**16
# Protobuf does not tell an empty field from an absent one, unless it replaces an earlier value.
_UNSET = "\0unset"
_UNSET_HEAD = wire.serialize(NodeDef(name=_UNSET, op=_UNSET, device=_UNSET))

_VALUE_KEY = wire.delimited(_KEY, b"value")
_COLOCATION_KEY = wire.delimited(_KEY, COLOCATION.encode())


def _colocation_prefix(length: int) -> bytes:
    """What precedes the string of this length in the attr that holds just that one."""
    strings = wire.delimited(AttrValue.ListValue.S_FIELD_NUMBER, bytes(length))
    value = wire.delimited(_VALUE, wire.delimited(AttrValue.LIST_FIELD_NUMBER, strings))
    return wire.delimited(_ATTR, _COLOCATION_KEY + value)[:-length]


# Up to the length at which the attr's own takes a second byte.
_COLOCATION_LENGTHS = {_colocation_prefix(length): length for length in range(1, 114)}
_PREFIX_SIZE = len(_colocation_prefix(1))
_KEY_OFFSET = _colocation_prefix(1).index(_COLOCATION_KEY)


class AttrPool:
    """Gives checked `Attrs` for a node's tail: the fields after its name, op, inputs and device.

    Equal tails of one op share an object. Those that differ only in their colocation share their
    meaning, and constants that differ only in their weights share a `Mould`.
    """

    def __init__(self) -> None:
        self.shared: dict[tuple[str, Buffer], Attrs] = {}
        """By op and tail, for the tails that are not large."""
        self._uncolocated: dict[tuple[str, bytes, bytes], Attrs] = {}
        self._moulds: dict[int, Mould | None] = {}
        self._parsed: dict[int, int] = {}

    def add(self, op_type: str, tail: Buffer) -> Attrs | None:
        """Attrs for a tail not in `shared`; None if it holds a name, op, input or device."""
        size = len(tail)
        mould = self._moulds.get(size) if op_type == "Const" else None
        if mould is not None and mould.fits(tail):
            return Attrs(None, b"", tail, mould)
        if size > LARGE_BYTES:
            attrs = Attrs(None, b"", tail)
            if _has_head(attrs.rest if size > _MOST_BYTES_TO_COPY else tail):
                return None
        else:
            tail = bytes(tail)
            others = self._without_colocation(op_type, tail)
            if others is None and _has_head(tail):
                return None
            attrs = self.shared[op_type, tail] = Attrs(None, b"", tail)
            if others is not None:
                attrs.uncolocated = others
                return attrs
        if op_type == "Const" and size >= _SMALLEST_WEIGHTS:
            count = self._parsed[size] = self._parsed.get(size, 0) + 1
            if count % _PARSES_PER_MOULD == 0:
                self._moulds[size] = Mould.of(attrs)
        return attrs

    def _without_colocation(self, op_type: str, tail: bytes) -> Attrs | None:
        """The other attrs, if the tail is sound and names one short colocation."""
        start = tail.find(_COLOCATION_KEY, _KEY_OFFSET) - _KEY_OFFSET
        if start < 0:
            return None
        length = _COLOCATION_LENGTHS.get(tail[start : start + _PREFIX_SIZE])
        if length is None or (end := start + _PREFIX_SIZE + length) > len(tail):
            return None
        before, after = tail[:start], tail[end:]
        others = self._uncolocated.get((op_type, before, after))
        # What was found is an attr, and not text inside one, only if whole fields surround it.
        if others is None and _is_tail(before) and _is_tail(after):
            others = self.shared.setdefault(
                (op_type, before + after), Attrs(None, b"", before + after)
            )
            self._uncolocated[op_type, before, after] = others
        return others


def _has_head(fields: Buffer) -> bool:
    node = wire.parse(NodeDef, _UNSET_HEAD + fields)
    return bool(node.input) or (node.name, node.op, node.device) != (_UNSET, _UNSET, _UNSET)


def _is_tail(fields: bytes) -> bool:
    try:
        return not (fields and _has_head(fields))
    except FormatError:
        return False


class Mould(NamedTuple):
    """The attrs of a constant, for others that differ from it only in the bytes of their weights.

    Models repeat a few shapes many times, so most constants need no parsing of their own.
    """

    before: bytes
    after: bytes
    tensor: slice
    value: TensorValue
    entries: Mapping[str, Attr]
    rest: bytes

    @classmethod
    def of(cls, attrs: Attrs) -> Mould | None:
        """None unless each message on the way to the weights ends with them."""
        encoded, attr = attrs.chunks()[0], attrs.entries.get("value")
        if attr is None or attr.kind != "tensor":
            return None
        (tensor,) = attr.value.chunks()
        entries = [f for f in wire.fields(encoded) if f[:2] == (_ATTR, wire.DELIMITED)]
        ends = [end for *_, at, end in entries if encoded[at : at + len(_VALUE_KEY)] == _VALUE_KEY]
        last = list(wire.fields(tensor))[-1:]
        if len(ends) != 1 or len(entries) != len(attrs) or not last:
            return None
        number, kind, _, start, _ = last[0]
        span = slice(ends[0] - len(tensor), ends[0])
        is_content = (number, kind) == (TensorProto.TENSOR_CONTENT_FIELD_NUMBER, wire.DELIMITED)
        path = [wire.header(_TENSOR, len(tensor))]
        path.insert(0, _VALUE_KEY + wire.header(_VALUE, len(path[0]) + len(tensor)))
        before = bytes(encoded[: span.start + start])
        if not is_content or not before.endswith(b"".join([*path, tensor[:start]])):
            return None
        return cls(before, bytes(encoded[span.stop :]), span, attr.value, attrs.entries, attrs.rest)

    def fits(self, encoded: Buffer) -> bool:
        """Whether attrs of the same length as the original are like it."""
        return (
            encoded[: len(self.before)] == self.before and encoded[self.tensor.stop :] == self.after
        )

    def weights(self, encoded: Buffer) -> Buffer:
        """The `tensor_content` of attrs that fit."""
        return encoded[len(self.before) : self.tensor.stop]

    def cast(self, encoded: Buffer) -> tuple[dict[str, Attr], bytes]:
        value = TensorValue(self.value.dtype, self.value.shape, None, encoded[self.tensor])
        return {**self.entries, "value": Attr("tensor", value)}, self.rest
