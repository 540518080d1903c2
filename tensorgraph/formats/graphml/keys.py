"""The names of the properties that hold a graph in a GraphML file."""

from __future__ import annotations

import zlib
from collections.abc import Iterable

from tensorgraph.layout.text import printable

VERSION = 1

# On the root graph. A view has no header.
FORMAT = "tensorgraph.format"
HEADER = "tensorgraph.graph"
# On a function's group.
FUNCTION = "tensorgraph.function"
# On nodes and edges: a record of how they were saved, for detecting edits.
NODE = "tensorgraph.node"
EDGE = "tensorgraph.edge"
# For users to edit.
TEXT_FIELDS = ("name", "op", "device")
ATTRS = "attrs"
INPUT = "input"
OUTPUT = "output"
CONTROL = "control"  # The `input` of a control edge.

# The kinds of node.
OP, ARGUMENT, RESULT = "op", "argument", "result"


def normalized(value: str) -> list[str]:
    """A text field without the differences in whitespace that editors and XML tools introduce."""
    return printable(value).split()


def label_digest(labels: Iterable[str]) -> int:
    """A number that changes when a node's labels are edited."""
    return zlib.crc32("".join("".join(labels).replace("\u200b", "").split()).encode())


def output_of(port: str) -> str:
    """An edge's `output`, from what follows the node's name in an input: "", ":1" or ":z:0"."""
    return printable(port[1:]).strip() or "0"
