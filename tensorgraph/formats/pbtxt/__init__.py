"""Protobuf's text format, for graphs and for the models that hold them."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import TYPE_CHECKING

from google.protobuf.message import Message

from tensorgraph.errors import FormatError
from tensorgraph.formats.pbtxt.parser import parse_text
from tensorgraph.formats.pbtxt.printer import print_text
from tensorgraph.graph import Graph, encode_graph
from tensorgraph.proto.graph_pb2 import GraphDef
from tensorgraph.proto.wire import Buffer

if TYPE_CHECKING:
    from tensorgraph.formats.weights import WeightsWriter

__all__ = ["parse_text", "print_text", "to_wire", "write"]

# What the Ruby library tensor_stream writes in an attr's value, and no parser reads.
_TENSOR_STREAM_VALUE = re.compile(rb"value \{\s+(?:dtype: |s: [^\"'\s])")


def to_wire(data: bytes, message_class: type[Message]) -> bytes:
    """The wire bytes of a text file."""
    try:
        return parse_text(data, message_class)
    except FormatError as error:
        if not _TENSOR_STREAM_VALUE.search(data):
            raise
        raise FormatError(
            f"{error} If this is tensor_stream's pbtext, which is often not valid text format, "
            "save the graph with tensor_stream's YAML export and load that."
        ) from None


def write(graph: Graph, weights: WeightsWriter | None) -> Iterable[Buffer]:
    """The text of a graph, weights and all."""
    return print_text(b"".join(encode_graph(graph)), GraphDef)
