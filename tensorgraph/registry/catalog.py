"""The known ops: those of `ops.jsonl`, each read on first use, and those that users register."""

from __future__ import annotations

import json
import os
from functools import cache
from typing import Any, TypeAlias

from google.protobuf.message import Message

from tensorgraph.errors import UnknownNameError, suggest
from tensorgraph.files import PathLike
from tensorgraph.proto import wire
from tensorgraph.proto.graph_pb2 import OpDef, OpList
from tensorgraph.registry.schema import OpSchema

OpListLike: TypeAlias = Message | bytes | PathLike
"""An OpList, its bytes, or the path of a binary or text file of one, or of a libtensorflow."""

PATH = os.path.join(os.path.dirname(__file__), "ops.jsonl")

# The schemas that have been read or registered so far.
SCHEMAS: dict[str, OpSchema] = {}


@cache
def _lines() -> dict[str, str]:
    with open(PATH, encoding="ascii") as file:
        # Each line starts {"name": "Abs",
        return {line.split('"', 4)[3]: line for line in file}


def _with_bytes(fields: dict[str, Any]) -> dict[str, Any]:
    """JSON has no bytes, so string values are stored as Latin-1 text."""
    text = fields.get("s")
    if isinstance(text, list):
        fields["s"] = [item.encode("latin-1") for item in text]
    elif text is not None and "type_id" not in fields:
        fields["s"] = text.encode("latin-1")
    return fields


def is_known(op_type: str) -> bool:
    """Whether there is such an op. Its signature is not read."""
    return op_type in _lines() or op_type in SCHEMAS


def has_input(op_type: str, name: str) -> bool:
    """Whether a known op has an input of this name. For speed, no signature is parsed."""
    if op_type in SCHEMAS:
        return any(arg.name == name for arg in SCHEMAS[op_type].inputs)
    inputs = _lines()[op_type].partition('"output_arg"')[0].partition('"attr"')[0]
    return f'{{"name": "{name}"' in inputs.partition('"input_arg"')[2]


def find_schema(op_type: str) -> OpSchema | None:
    """The signature of an op, or None if it is unknown."""
    schema = SCHEMAS.get(op_type)
    if schema is None and op_type in _lines():
        op_def = OpDef(**json.loads(_lines()[op_type], object_hook=_with_bytes))
        schema = SCHEMAS.setdefault(op_type, OpSchema(op_def))
    return schema


def get_schema(op_type: str) -> OpSchema:
    """The signature of an op that must be known."""
    schema = find_schema(op_type)
    if schema is None:
        raise UnknownNameError(
            f"There is no op {op_type!r}.{suggest(op_type, op_types())} "
            "A custom op must first be made known with `load_op_library` or `register_ops`."
        )
    return schema


def op_types() -> list[str]:
    """The names of all known ops, sorted."""
    return sorted(_lines().keys() | SCHEMAS.keys())


def register_op_list(op_list: OpList | bytes) -> list[str]:
    """Make the ops of an OpList known, in place of any of the same name. Returns their names."""
    op_defs = wire.coerce(OpList, op_list).op
    SCHEMAS.update({op_def.name: OpSchema(op_def) for op_def in op_defs})
    return [op_def.name for op_def in op_defs]
