"""Any other message as a mapping of its fields, with what the schema lacks kept under `raw`."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from google.protobuf.descriptor import FieldDescriptor
from google.protobuf.message import DecodeError, Message
from google.protobuf.unknown_fields import UnknownFieldSet

from tensorgraph.errors import suggest
from tensorgraph.formats.plain.attrs import MAX_PLAIN_DEPTH, hint_of, plain_attr, read_attr
from tensorgraph.formats.plain.blobs import plain_blob, read_blob
from tensorgraph.formats.plain.checks import (
    INT64,
    NoPlainForm,
    Plain,
    PlainError,
    at,
    boolean,
    each,
    integer,
    mapping,
    text,
)
from tensorgraph.formats.plain.shapes import INT32, plain_dtype, plain_shape, read_dtype, read_shape
from tensorgraph.formats.weights import WeightsReader, WeightsWriter
from tensorgraph.proto import wire
from tensorgraph.proto.graph_pb2 import AttrValue, TensorShapeProto
from tensorgraph.proto.wire import Buffer

_RENAMED = {
    "attr": "attrs",
    "input_arg": "inputs",
    "output_arg": "outputs",
    "control_output": "control_outputs",
    "arg_attr": "input_attrs",
    "ret": "returns",
    "control_ret": "control_returns",
}
# These hold nodes and functions, which have a form and a place of their own.
_ELSEWHERE = ("node", "node_def", "function")
_BOUNDS = {
    FieldDescriptor.CPPTYPE_INT32: INT32,
    FieldDescriptor.CPPTYPE_ENUM: INT32,
    FieldDescriptor.CPPTYPE_INT64: INT64,
    FieldDescriptor.CPPTYPE_UINT32: range(2**32),
    FieldDescriptor.CPPTYPE_UINT64: range(2**64),
}


def fields_by_key(descriptor: Any) -> dict[str, Any]:
    """The fields of a message type, by the keys that they have in its plain form."""
    fields = [field for field in descriptor.fields if field.name not in _ELSEWHERE]
    return {_RENAMED.get(field.name, field.name): field for field in fields}


def plain_message(
    message: Message, weights: WeightsWriter | None, depth: int = 0
) -> dict[str, Plain]:
    """The fields that are set, with maps in the order of their keys."""
    if depth > MAX_PLAIN_DEPTH:
        return {"raw": plain_blob(wire.serialize(message), weights)}
    plain: dict[str, Plain] = {}
    present = message.ListFields()
    for field, value in present:
        key = _RENAMED.get(field.name, field.name)
        if isinstance(value, Mapping):
            inner = field.message_type.fields_by_name["value"]  # type: ignore[union-attr]
            plain[key] = {
                str(name): _plain_item(inner, value[name], str(name), weights, depth)
                for name in sorted(value)
            }
        elif isinstance(value, Message | str | int):
            plain[key] = _plain_item(field, value, "", weights, depth)
        else:
            plain[key] = [_plain_item(field, item, "", weights, depth) for item in value]
    if len(UnknownFieldSet(message)):
        rest = type(message)()
        rest.CopyFrom(message)
        for field, _ in present:
            rest.ClearField(field.name)
        plain["raw"] = plain_blob(wire.serialize(rest), weights)
    return plain


def _plain_item(
    field: Any, value: Any, name: str, weights: WeightsWriter | None, depth: int
) -> Plain:
    if isinstance(value, AttrValue):
        return plain_attr(wire.serialize(value), hint_of(name), weights, depth=depth)
    if isinstance(value, TensorShapeProto):
        try:
            return plain_shape(value)
        except NoPlainForm:
            pass
    if isinstance(value, Message):
        return plain_message(value, weights, depth + 1)
    if field.enum_type is None:
        return value
    if field.enum_type.name == "DataType":
        return plain_dtype(value)
    member = field.enum_type.values_by_number.get(value)
    return value if member is None else member.name


def read_message(value: Plain, message: Message, weights: WeightsReader) -> None:
    """Add to `message` what `plain_message` wrote."""
    fields = fields_by_key(message.DESCRIPTOR)
    message.SetInParent()
    for key, item in mapping(value, [*fields, "raw"]).items():
        if key == "raw":
            at(key, _merge, at(key, read_blob, item, weights), message)
        else:
            at(key, _read_field, item, message, fields[key], weights)


def _merge(data: Buffer, message: Message) -> None:
    message.SetInParent()
    try:
        message.MergeFromString(bytes(data))
    except (DecodeError, UnicodeDecodeError):
        raise PlainError(f"These bytes are not part of a {message.DESCRIPTOR.name}.") from None


def _read_field(value: Plain, message: Message, field: Any, weights: WeightsReader) -> None:
    target = getattr(message, field.name)
    if isinstance(target, Mapping):
        for name, item in mapping(value).items():
            at(name, _read_entry, name, item, target, field.message_type, weights)
    elif isinstance(target, Message):
        _read_nested(value, target, "", weights)
    elif isinstance(target, str | int):
        setattr(message, field.name, _read_scalar(value, field))
    elif field.message_type is None:
        target.extend(each(value, _read_scalar, field))
    else:
        each(value, lambda item: _read_nested(item, target.add(), "", weights))


def _read_entry(name: str, value: Plain, target: Any, entry: Any, weights: WeightsReader) -> None:
    key_field, value_field = entry.fields
    key = _read_scalar(name, key_field)
    if value_field.message_type is None:
        target[key] = _read_scalar(value, value_field)
    else:
        _read_nested(value, target[key], name, weights)


def _read_nested(value: Plain, target: Message, name: str, weights: WeightsReader) -> None:
    if isinstance(target, AttrValue):
        _merge(read_attr(value, hint_of(name), weights), target)
    elif isinstance(target, TensorShapeProto) and not isinstance(value, dict):
        _merge(wire.serialize(read_shape(value)), target)
    else:
        read_message(value, target, weights)


def _read_scalar(value: Plain, field: Any) -> Any:
    if field.cpp_type == FieldDescriptor.CPPTYPE_STRING:
        return text(value)
    if field.cpp_type == FieldDescriptor.CPPTYPE_BOOL:
        return boolean(value)
    if field.enum_type is not None and field.enum_type.name == "DataType":
        return read_dtype(value)
    if field.enum_type is None or type(value) is not str:
        return integer(value, _BOUNDS[field.cpp_type])
    members = {member.name: member.number for member in field.enum_type.values}
    if value not in members:
        raise PlainError(
            f"{value[:60]!r} is not a {field.enum_type.name}.{suggest(value, members)}"
        )
    return members[value]
