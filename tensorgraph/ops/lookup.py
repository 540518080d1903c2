"""Lookup tables. A table's handle data has the tensor types of one key and one value."""

from __future__ import annotations

from tensorgraph.ops.rules.gradients import no_gradient
from tensorgraph.ops.rules.shape_tables import handle_shape, scalars
from tensorgraph.registry.rules import Node, shape_rule
from tensorgraph.registry.traits import at_least, op_traits
from tensorgraph.values.facts import Fact, TensorType
from tensorgraph.values.shapes import Shape

_TABLES = ("HashTable", "MutableHashTable", "MutableHashTableOfTensors", "MutableDenseHashTable")


@shape_rule(*(f"{kind} {kind}V2 Anonymous{kind}" for kind in _TABLES))
def _table(node: Node) -> Fact:
    key = TensorType(node.attrs["key_dtype"], node.inputs[0].shape if node.inputs else ())
    value_shape = node.attrs["value_shape"].dims if "value_shape" in node.attrs else ()
    value = TensorType(node.attrs["value_dtype"], value_shape)
    return Fact(node.dtypes[0], handle_shape(node), None, (key, value))


@shape_rule("LookupTableFind LookupTableFindV2")
def _find(node: Node) -> Shape:
    handle = node.inputs[0].handle or ()
    key, value = (part.shape for part in handle) if len(handle) == 2 else (None, None)
    keys = node.inputs[1].with_rank_at_least(len(key or ()))
    if key is None or value is None or keys is None:
        return None
    return keys[: len(keys) - len(key)] + value


_READS = "LookupTableFind LookupTableFindV2 LookupTableSize LookupTableSizeV2"
_FROM_FILES = "InitializeTableFromTextFile InitializeTableFromTextFileV2"
_REF_OPS = """LookupTableSize LookupTableImport LookupTableInsert InitializeTable
    InitializeTableFromTextFile"""
_RESOURCE_OPS = [*(f"{name}V2" for name in _REF_OPS.split()), "LookupTableRemoveV2"]

shape_rule(_REF_OPS, *_RESOURCE_OPS)(scalars)
no_gradient(_READS)
op_traits(_READS, "HashTable HashTableV2 MutableHashTableV2 LookupTableExportV2", effect="read")
op_traits(_FROM_FILES, touches_files=True, input_ranks={"filename": 0})
op_traits(_REF_OPS, input_ranks={"table_handle": 1})
op_traits(*_RESOURCE_OPS, "LookupTableFindV2", input_ranks={"table_handle": 0})
op_traits("LookupTableFind", input_ranks={"table_handle": 1, "default_value": range(2)})
op_traits("InitializeTable InitializeTableV2", input_ranks={"keys values": 1})
op_traits("LookupTableImportV2", input_ranks={"keys": 1, "values": at_least(1)})
op_traits("LookupTableRemoveV2", input_ranks={"keys": at_least(1)})
op_traits(
    "AnonymousMutableDenseHashTable MutableDenseHashTableV2", input_ranks={"empty_key": range(2)}
)
