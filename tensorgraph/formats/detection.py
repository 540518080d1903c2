"""Detecting a file's format from its content."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import Any

from google.protobuf.descriptor import FieldDescriptor
from google.protobuf.message import Message

from tensorgraph.errors import FormatError
from tensorgraph.formats.decoding import HEAD_BYTES, is_plain_text, without_end_mark
from tensorgraph.formats.wrong_files import (
    is_op_list,
    refuse_binary,
    refuse_by_signature,
    refuse_op_list,
)
from tensorgraph.proto import wire
from tensorgraph.proto.graph_pb2 import GraphDef
from tensorgraph.proto.model_pb2 import MetaGraphDef, SavedModel
from tensorgraph.proto.wire import Buffer

MESSAGES: dict[str, type[Message]] = {
    "graphdef": GraphDef,
    "metagraph": MetaGraphDef,
    "savedmodel": SavedModel,
}

_NO_GRAPH = "This is not a TensorFlow graph"
_GAP = rb"(?>(?:[\s\x1c-\x1f]+|#[^\n]*|\xc2[\x85\xa0]|[\xe1-\xe3][\x80\x81\x9a].)*)"
_FIRST_FIELD = rb"(?s)%s(?:(\w{1,99})%s(:?)%s([{<]?))?" % (_GAP, _GAP, _GAP)
_YAML_LINE = rb"""\n {0,2}(?:["']?(?:tensorgraph|nodes)["']? *:(?! *\{)|- +\w+:)"""
_RUBY_KEY = rb"(?m)^[- \t]++(?:\{ *+)?:(?:op|name) *:"
_TFJS_KEY = rb'"(?:(?:modelTopology|weightsManifest)"\s*:|format"\s*:\s*"(?:graph|layers)-model")'
_MESSAGE_START = rb"(?s)\n.{1,5}[\n\x12\"]|\x08\x01\x12"
_SAMPLED_FIELDS = 8
_SAMPLED_DEPTH = 5


def binary_kind(data: bytes, name: str, format: str | None) -> str | None:
    """Which message a binary file holds, or None if the file is text."""
    if not data or data.isspace():
        raise FormatError("The file is empty.")
    refuse_by_signature(data[:HEAD_BYTES])
    if format not in (None, "pb"):
        return None
    if is_op_list(data):
        refuse_op_list()
    fits = {kind: _Fit(data, each.DESCRIPTOR) for kind, each in MESSAGES.items()}
    kind = max(fits, key=lambda kind: fits[kind].matches - 3 * fits[kind].mismatches)
    fit = fits[kind]
    # Binary graphs start with a line feed, and small ones can be all printable: so they go first.
    if fit.matches > 1 and not fit.mismatches and not fit.error:
        return kind
    if fit.error or not fit.matches:
        _refuse_zeroed_text(data)
    if not format and _is_text(data, is_message=fit.matches > fit.mismatches and not fit.error):
        return None
    refuse_binary(data, _first_tags(data), name)
    starts_well = fit.matches > fit.mismatches or re.match(_MESSAGE_START, data)
    if isinstance(fit.error, wire.TruncatedError) and starts_well:
        raise damaged(fit.error, data)
    if fit.matches > fit.mismatches or format:
        return kind
    raise FormatError(f"{_NO_GRAPH}: it is binary, but no GraphDef, MetaGraph or SavedModel.")


def _is_text(data: bytes, is_message: bool) -> bool:
    """`is_message` rules out UTF-16, which a tiny message such as an empty node looks like."""
    if is_plain_text(without_end_mark(data)):
        return True
    head = data[:HEAD_BYTES].decode(
        "utf-8" if is_message else json.detect_encoding(data), "replace"
    )
    text = without_end_mark(head.lstrip("\ufeff").encode())
    # Weights can decode as wide letters, but do not have the punctuation of a text format.
    if is_plain_text(text) and re.search(rb"[:{<#]|\A\s*\Z", text):
        return True
    return _message_with(_first_field(text)[0]) is not None


def _refuse_zeroed_text(data: bytes) -> None:
    if data.endswith(b"\0") and is_plain_text(text := data.rstrip(b"\0")):
        raise FormatError(
            f"The file has only zeros from byte {len(text):,} on, as when a crash or a broken "
            "download leaves it unfinished. Download or copy it again."
        )


def damaged(error: FormatError, data: Buffer) -> FormatError:
    """The error to show a user for a wire format error in `data`."""
    state = "truncated" if isinstance(error, wire.TruncatedError) else "corrupt"
    hint = ""
    if state == "truncated" and data[-1:] == b"\n":
        hint = " If an editor or `print` added the line end that it stops with, remove that."
    elif state == "corrupt" and _is_recoded(data):
        hint = " It seems to have been read and written as text, which changes binary data."
    problem = str(error).rstrip(".")
    return FormatError(f"The file is {state}: {problem}. Download or copy it again.{hint}")


def _is_recoded(data: Buffer) -> bool:
    """Whether it goes beyond ASCII and is still good UTF-8, which weights hardly ever are."""
    try:
        return not str(data, "utf-8").isascii()
    except UnicodeDecodeError:
        return False


def _first_field(text: bytes) -> tuple[str, bool, bool]:
    """The first word after any comments, whether a colon follows, and whether a block does."""
    match = re.match(_FIRST_FIELD, text)
    assert match
    return (match[1] or b"").decode(), bool(match[2]), bool(match[3])


def _message_with(field: str) -> str | None:
    return next(
        (k for k, each in MESSAGES.items() if field in each.DESCRIPTOR.fields_by_name), None
    )


def text_kind(text: bytes, format: str | None) -> str:
    """What UTF-8 text holds. A given format decides all but the type of a pbtxt message."""
    if not text or text.isspace():
        raise FormatError("The file is empty.")
    refuse_by_signature(text[:HEAD_BYTES])
    if format in (None, "pbtxt") and re.fullmatch(b"(?s)" + _GAP, text):
        raise FormatError("The file is empty but for comments.")
    if format == "pbtxt":
        return _message_with(_first_field(text)[0]) or "graphdef"
    if format:
        return format
    if re.match(rb"\s*<", text):
        return "graphml"
    if re.match(rb"\s*[{/`]", text) and re.search(_TFJS_KEY, text):
        return "tfjs"
    word, has_colon, has_block = _first_field(text)
    if word == "op" and has_block and re.search(rb"\bname *:", text[:HEAD_BYTES]):
        refuse_op_list()
    kind = _message_with(word)
    if word and not has_colon and (has_block or kind):
        return kind or _message_by_any_field(text)
    # `versions: {producer: 27}` is a good start for both YAML and pbtxt.
    if kind and not re.search(_YAML_LINE, text):
        return kind
    if re.search(_RUBY_KEY, text[:HEAD_BYTES]):
        return "tensor_stream"
    if re.search(rb"\nnode \{", text[:HEAD_BYTES]):
        return "graphdef"
    if b":" not in text:
        raise FormatError(f"{_NO_GRAPH}: it is text, but not pbtxt, YAML or GraphML.")
    return "yaml"


def _message_by_any_field(text: bytes) -> str:
    """The likeliest message of a text whose first field is misspelt."""
    words = re.findall(rb"(?m)^(\w+)[ :]", text[: 64 * HEAD_BYTES])
    return next(filter(None, (_message_with(word.decode()) for word in words)), "graphdef")


def _first_tags(data: Buffer) -> Iterator[tuple[int, int]]:
    with suppress(FormatError):
        for number, wire_type, *_ in islice(wire.fields(data), _SAMPLED_FIELDS):
            yield number, wire_type


class _Fit:
    """How many of the first fields at each level agree with a message type, and how many do not.

    The wire format names nothing, so each of the three messages parses as the others at the top.
    """

    def __init__(self, data: bytes, descriptor: Any) -> None:
        self.matches = self.mismatches = 0
        self.error: FormatError | None = None
        try:
            self._sample(memoryview(data), descriptor, 0)
        except FormatError as error:
            self.error = error

    def _sample(self, data: memoryview, descriptor: Any, depth: int) -> None:
        count = max(_SAMPLED_FIELDS >> depth, 2)
        for number, wire_type, _, payload, end in islice(wire.fields(data), count):
            # An unknown field counts for nothing, as a later TensorFlow may have written it.
            if field := descriptor.fields_by_number.get(number):
                agrees = self._agrees(field, wire_type, data[payload:end], depth)
                self.matches += agrees is True
                self.mismatches += agrees is False

    def _agrees(self, field: Any, wire_type: int, payload: memoryview, depth: int) -> bool | None:
        if field.type == FieldDescriptor.TYPE_STRING:
            # Control bytes may be an odd name as well as another message's fields.
            return wire_type == wire.DELIMITED and (is_plain_text(bytes(payload[:64])) or None)
        if not field.message_type:
            return depth > 0 or wire_type == wire.VARINT
        if wire_type != wire.DELIMITED:
            return False
        try:
            if depth < _SAMPLED_DEPTH:
                self._sample(payload, field.message_type, depth + 1)
        except FormatError:
            return False
        return True
