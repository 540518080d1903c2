"""Hashing a node by what it computes, whatever its name: value numbering."""

from __future__ import annotations

import hashlib
from collections.abc import Container, Iterable

from tensorgraph.graph.operation import Operation
from tensorgraph.registry.schema import with_defaults
from tensorgraph.values.attrs import COLOCATION, STORED_SHAPES, Attr

# These follow from names and shapes.
DERIVED_ATTRS = frozenset({STORED_SHAPES, COLOCATION})


def effective_attrs(op: Operation, ignored: Container[str] = DERIVED_ATTRS) -> dict[str, Attr]:
    """The node's attrs with the defaults that it leaves out."""
    every = with_defaults(op.schema, op.attrs)
    return {name: attr for name, attr in every.items() if name not in ignored}


def node_digest(
    op: Operation, operands: Iterable[bytes] = (), ignored: Container[str] = DERIVED_ATTRS
) -> bytes:
    """Equal for nodes of one op type with equal attrs, whose `operands` have equal digests."""
    digest = hashlib.sha256(op.type.encode())
    fields = [
        [name.encode(), *attr.chunks()]
        for name, attr in sorted(effective_attrs(op, ignored).items())
    ]
    fields += [[operand] for operand in operands]
    for chunks in fields:
        digest.update(b"\0%d\0" % sum(map(len, chunks)))
        for chunk in chunks:
            digest.update(chunk)
    return digest.digest()
