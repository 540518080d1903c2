"""Lookup tables. A table's handle holds the outlines of one key and of one value."""

from __future__ import annotations

from tensorgraph.ops.rules.gradients import no_gradient
from tensorgraph.ops.rules.shape_tables import handle_shape, scalars
from tensorgraph.registry.rules import Node, shape_rule
from tensorgraph.values.facts import Fact, Outline
from tensorgraph.values.shapes import Shape


@shape_rule(
    *(
        f"{kind} {kind}V2 Anonymous{kind}"
        for kind in ("HashTable", "MutableHashTable", "MutableHashTableOfTensors")
    ),
    "MutableDenseHashTable MutableDenseHashTableV2 AnonymousMutableDenseHashTable",
)
def _table(node: Node) -> Fact:
    key = Outline(node.attrs["key_dtype"], node.inputs[0].shape if node.inputs else ())
    value_shape = node.attrs["value_shape"].dims if "value_shape" in node.attrs else ()
    value = Outline(node.attrs["value_dtype"], value_shape)
    return Fact(node.dtypes[0], handle_shape(node), None, (key, value))


def _key_and_value(table: Fact) -> tuple[Shape, Shape]:
    if table.handle is None or len(table.handle) != 2:
        return None, None
    return table.handle[0].shape, table.handle[1].shape


@shape_rule("LookupTableFind LookupTableFindV2")
def _find(node: Node) -> Shape:
    key, value = _key_and_value(node.inputs[0])
    keys = node.inputs[1].with_rank_at_least(len(key or ()))
    if key is None or value is None or keys is None:
        return None
    return keys[: len(keys) - len(key)] + value


shape_rule(
    """LookupTableSize LookupTableSizeV2 LookupTableImport LookupTableImportV2 LookupTableInsert
    LookupTableInsertV2 LookupTableRemoveV2 InitializeTable InitializeTableV2
    InitializeTableFromTextFile InitializeTableFromTextFileV2"""
)(scalars)
no_gradient("LookupTableFind LookupTableFindV2 LookupTableSize LookupTableSizeV2")
