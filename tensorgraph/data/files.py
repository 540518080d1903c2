"""Datasets of the lines or records of files. Each element is one string."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TypeAlias

from tensorgraph.builder import build, convert_to_tensor
from tensorgraph.builder.scopes import op_scope
from tensorgraph.data.dataset import Dataset
from tensorgraph.data.elements import TensorSpec
from tensorgraph.files import PathLike
from tensorgraph.graph import Tensor, TensorInput
from tensorgraph.io.decoding import path_input
from tensorgraph.ops.arrays import reshape
from tensorgraph.values import dtypes
from tensorgraph.values.tensor_shape import TensorShape

_Files: TypeAlias = "TensorInput | PathLike | Sequence[PathLike] | Dataset"
_STRING = TensorSpec(TensorShape([]), dtypes.string)
_BUFFER_BYTES = 256 << 10


def _or(value: TensorInput | None, default: TensorInput) -> TensorInput:
    return default if value is None else value


def _read(
    op_type: str,
    filenames: _Files,
    settings: Sequence[TensorInput],
    readers: int | None,
    name: str | None,
) -> Tensor:
    """The dataset op that reads the files one after another, or with `readers`, in turns."""

    def read(paths: TensorInput) -> Dataset:
        return Dataset(build(op_type, paths, *settings), _STRING)

    with op_scope(name, op_type, getattr(filenames, "_variant", filenames)):
        if not isinstance(filenames, Dataset):
            paths = reshape(convert_to_tensor(path_input(filenames), dtypes.string), [-1])
            if readers is None:
                return read(paths)._variant
            filenames = Dataset.from_tensor_slices(paths)
        if readers is None:
            return filenames.flat_map(read)._variant
        return filenames.interleave(read, readers, num_parallel_calls=readers)._variant


class TextLineDataset(Dataset):
    """The lines of text files, without their ends. `compression_type` is "GZIP" or "ZLIB"."""

    def __init__(
        self,
        filenames: _Files,
        compression_type: TensorInput | None = None,
        buffer_size: TensorInput | None = None,
        num_parallel_reads: int | None = None,
        name: str | None = None,
    ) -> None:
        settings = _or(compression_type, ""), _or(buffer_size, _BUFFER_BYTES)
        variant = _read("TextLineDataset", filenames, settings, num_parallel_reads, name)
        super().__init__(variant, _STRING)


class TFRecordDataset(Dataset):
    """The records of TFRecord files. With `num_parallel_reads`, so many files take turns."""

    def __init__(
        self,
        filenames: _Files,
        compression_type: TensorInput | None = None,
        buffer_size: TensorInput | None = None,
        num_parallel_reads: int | None = None,
        name: str | None = None,
    ) -> None:
        settings = _or(compression_type, ""), _or(buffer_size, _BUFFER_BYTES)
        variant = _read("TFRecordDataset", filenames, settings, num_parallel_reads, name)
        super().__init__(variant, _STRING)


class FixedLengthRecordDataset(Dataset):
    """The pieces of `record_bytes` that binary files have between a header and a footer."""

    def __init__(
        self,
        filenames: _Files,
        record_bytes: TensorInput,
        header_bytes: TensorInput | None = None,
        footer_bytes: TensorInput | None = None,
        buffer_size: TensorInput | None = None,
        compression_type: TensorInput | None = None,
        num_parallel_reads: int | None = None,
        name: str | None = None,
    ) -> None:
        sizes = _or(header_bytes, 0), record_bytes, _or(footer_bytes, 0)
        settings = *sizes, _or(buffer_size, _BUFFER_BYTES), _or(compression_type, "")
        variant = _read("FixedLengthRecordDatasetV2", filenames, settings, num_parallel_reads, name)
        super().__init__(variant, _STRING)
