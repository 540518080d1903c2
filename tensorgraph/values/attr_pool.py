"""Sharing attrs among the nodes of a file, so that what repeats is checked and decoded once."""

from __future__ import annotations

from tensorgraph.proto import wire
from tensorgraph.proto.graph_pb2 import NodeDef
from tensorgraph.proto.wire import LARGE_BYTES, Buffer
from tensorgraph.values.attrs import Attrs

# Up to this size, protobuf validates attrs faster than we can, though it copies them to do so.
_MAX_BYTES_TO_COPY = 2**16
# Protobuf does not tell an empty field from an absent one, unless it replaces an earlier value.
_UNSET = "\0unset"
_UNSET_HEAD = wire.serialize(NodeDef(name=_UNSET, op=_UNSET, device=_UNSET))


class AttrPool:
    """Interns `Attrs` by a node's op and its tail: the fields after name, op, inputs and device."""

    def __init__(self) -> None:
        self.shared: dict[tuple[str, Buffer], Attrs] = {}
        """By op and tail, for the tails that are not large."""

    def add(self, op_type: str, tail: Buffer) -> Attrs | None:
        """Validate a tail that is not in `shared`; None if it holds a name, op, input or device."""
        is_small = len(tail) <= LARGE_BYTES
        attrs = Attrs(None, b"", bytes(tail) if is_small else tail)
        if _has_head(attrs.rest if len(tail) > _MAX_BYTES_TO_COPY else tail):
            return None
        if is_small:
            self.shared[op_type, bytes(tail)] = attrs
        return attrs


def _has_head(fields: Buffer) -> bool:
    node = wire.parse(NodeDef, _UNSET_HEAD + fields)
    return bool(node.input) or (node.name, node.op, node.device) != (_UNSET, _UNSET, _UNSET)
