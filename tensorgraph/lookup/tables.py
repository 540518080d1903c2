"""Tables that do not change once they are filled."""

from __future__ import annotations

from typing import TypeAlias, overload

from tensorgraph.builder import build, convert_to_tensor
from tensorgraph.builder.collections import GraphKeys, add_to_collection, get_collection
from tensorgraph.builder.scopes import get_default_graph, op_scope
from tensorgraph.errors import DTypeError, GraphError
from tensorgraph.graph import Operation, Tensor, TensorInput
from tensorgraph.lookup.initializers import KeyValueTensorInitializer, TextFileInitializer
from tensorgraph.ops.arrays import where_v2
from tensorgraph.ops.basics import group
from tensorgraph.ops.sparse_tensor import SparseTensor
from tensorgraph.values import dtypes
from tensorgraph.variables.variable import at_top_level

_Initializer: TypeAlias = KeyValueTensorInitializer | TextFileInitializer
_ABSENT = -1


class StaticHashTable:
    """A table that gives `default_value` for a key that it lacks, once `initializer` has run."""

    def __init__(
        self, initializer: _Initializer, default_value: TensorInput, name: str | None = None
    ) -> None:
        self.key_dtype, self.value_dtype = initializer.key_dtype, initializer.value_dtype
        with at_top_level(get_default_graph()), op_scope(name, "hash_table") as scope:
            self.resource_handle = build(
                "HashTableV2",
                key_dtype=self.key_dtype,
                value_dtype=self.value_dtype,
                use_node_name_sharing=True,
                name=scope,
            )
            self.default_value = convert_to_tensor(default_value, self.value_dtype, "default")
            self.default_value.shape.assert_has_rank(0)
            self.initializer = initializer._fill(self.resource_handle)
            add_to_collection(GraphKeys.TABLE_INITIALIZERS, self.initializer)

    @property
    def name(self) -> str:
        return self.resource_handle.op.name

    def size(self, name: str | None = None) -> Tensor:
        """The number of entries."""
        return build("LookupTableSizeV2", self.resource_handle, name=name)

    @overload
    def lookup(self, keys: SparseTensor, name: str | None = None) -> SparseTensor: ...  # type: ignore[overload-overlap]
    @overload
    def lookup(self, keys: TensorInput, name: str | None = None) -> Tensor: ...
    def lookup(
        self, keys: TensorInput | SparseTensor, name: str | None = None
    ) -> Tensor | SparseTensor:
        """The value of each key, in the same shape."""
        if isinstance(keys, SparseTensor):
            return keys.with_values(self.lookup(keys.values, name))
        with op_scope(
            name, f"{self.name.rpartition('/')[2]}_Lookup", self.resource_handle
        ) as scope:
            return self._find(convert_to_tensor(keys, self.key_dtype, "keys"), scope)

    def _find(self, keys: Tensor, name: str | None) -> Tensor:
        inputs = self.resource_handle, keys, self.default_value
        return build("LookupTableFindV2", *inputs, name=name)

    def __getitem__(self, keys: TensorInput) -> Tensor:
        return self.lookup(keys)

    def export(self, name: str | None = None) -> list[Tensor]:
        """All keys, and their values."""
        types = {"Tkeys": self.key_dtype, "Tvalues": self.value_dtype}
        return build("LookupTableExportV2", self.resource_handle, name=name, **types).op.outputs


class StaticVocabularyTable(StaticHashTable):
    """A table of int64 ids, which hashes a key that it lacks to one of some further ids."""

    def __init__(
        self, initializer: _Initializer, num_oov_buckets: int, *, name: str | None = None
    ) -> None:
        if num_oov_buckets <= 0:
            raise GraphError(f"`num_oov_buckets` must be positive, but is {num_oov_buckets}.")
        if initializer.value_dtype is not dtypes.int64:
            raise DTypeError(f"A vocabulary's ids are int64, not {initializer.value_dtype}.")
        super().__init__(initializer, _ABSENT, name)
        self._buckets = num_oov_buckets

    def size(self, name: str | None = None) -> Tensor:
        """The number of ids: entries and buckets."""
        return build("AddV2", super().size(), self._buckets, name=name)

    def _find(self, keys: Tensor, name: str | None) -> Tensor:
        text = keys if keys.dtype is dtypes.string else build("AsString", keys)
        buckets = build("StringToHashBucketFast", text, num_buckets=self._buckets) + super().size()
        ids = super()._find(keys, None)
        return where_v2(build("Equal", ids, _ABSENT), buckets, ids, name)


def tables_initializer(name: str = "init_all_tables") -> Operation:
    """An operation that fills every table made so far."""
    return group(get_collection(GraphKeys.TABLE_INITIALIZERS), name=name)
