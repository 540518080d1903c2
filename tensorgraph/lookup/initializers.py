"""Where a table's entries come from."""

from __future__ import annotations

import os
from pathlib import Path

from tensorgraph.builder import build_op, convert_to_tensor
from tensorgraph.builder.collections import AUTHORED_ASSETS, GraphKeys, add_to_collection
from tensorgraph.builder.scopes import op_scope
from tensorgraph.errors import DTypeError, GraphError, ShapeError
from tensorgraph.files import PathLike
from tensorgraph.graph import Operation, Tensor, TensorInput
from tensorgraph.io.decoding import path_input
from tensorgraph.values import dtypes
from tensorgraph.values.dtypes import DTypeLike, as_dtype


class KeyValueTensorInitializer:
    """The entries of a table, as a vector of keys and one of values."""

    def __init__(
        self,
        keys: TensorInput,
        values: TensorInput,
        key_dtype: DTypeLike | None = None,
        value_dtype: DTypeLike | None = None,
        name: str | None = None,
    ) -> None:
        with op_scope(name, "key_value_init", keys, values):
            self._keys = convert_to_tensor(keys, key_dtype, "keys")
            self._values = convert_to_tensor(values, value_dtype, "values")
            if not self._keys.shape.is_compatible_with(self._values.shape):
                raise ShapeError(f"Each of {self._keys!r} needs one of {self._values!r}.")
        self.key_dtype, self.value_dtype = self._keys.dtype, self._values.dtype

    def _fill(self, handle: Tensor) -> Operation:
        return build_op("LookupTableImportV2", handle, self._keys, self._values)


class TextFileIndex:
    """What can stand for the number of a column in a `TextFileInitializer`."""

    WHOLE_LINE = -2
    LINE_NUMBER = -1


class TextFileInitializer:
    """The entries of a table, one for each line of a file.

    Args:
        key_index, value_index: The number of a column, or a `TextFileIndex`.
        vocab_size: Read so many lines. Default: all.
        value_index_offset: Added to each line's number.
    """

    def __init__(
        self,
        filename: TensorInput | PathLike,
        key_dtype: DTypeLike,
        key_index: int,
        value_dtype: DTypeLike,
        value_index: int,
        vocab_size: int | None = None,
        delimiter: str = "\t",
        name: str | None = None,
        value_index_offset: int = 0,
    ) -> None:
        self.key_dtype, self.value_dtype = as_dtype(key_dtype), as_dtype(value_dtype)
        for index, dtype in [(key_index, self.key_dtype), (value_index, self.value_dtype)]:
            if index == TextFileIndex.LINE_NUMBER and dtype is not dtypes.int64:
                raise DTypeError(f"A line's number is an int64, and cannot be read as {dtype}.")
        if vocab_size is not None and vocab_size <= 0:
            raise GraphError(f"`vocab_size` must be positive or None, but is {vocab_size}.")
        self._filename, self._name = path_input(filename), name
        self._attrs = {
            "key_index": key_index,
            "value_index": value_index,
            "vocab_size": vocab_size,
            "delimiter": delimiter,
            "offset": value_index_offset or None,
        }

    def _fill(self, handle: Tensor) -> Operation:
        with op_scope(self._name, "text_file_init", handle) as scope:
            path = convert_to_tensor(self._filename, dtypes.string, "asset_filepath")
            op = build_op("InitializeTableFromTextFileV2", handle, path, name=scope, **self._attrs)
            if isinstance(self._filename, str | bytes):
                add_to_collection(GraphKeys.ASSET_FILEPATHS, path)
                add_to_collection(AUTHORED_ASSETS, Path(os.fsdecode(self._filename)))
            return op
