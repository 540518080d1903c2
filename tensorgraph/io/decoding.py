"""Ops that read and write whole files, and that turn bytes into tensors."""

from __future__ import annotations

import os
from collections.abc import Sequence

from tensorgraph.builder import build, build_all, build_op
from tensorgraph.files import PathLike
from tensorgraph.graph import Operation, Tensor, TensorInput
from tensorgraph.values.dtypes import DTypeLike
from tensorgraph.values.nest import Nest, map_leaves


def path_input(paths: Nest) -> Nest:
    """An op's input, with each `Path` in it as a string."""
    return map_leaves(lambda p: os.fspath(p) if isinstance(p, os.PathLike) else p, paths)


def read_file(filename: TensorInput | PathLike, name: str | None = None) -> Tensor:
    """A file's bytes, as one string."""
    return build("ReadFile", path_input(filename), name=name)


def write_file(
    filename: TensorInput | PathLike, contents: TensorInput, name: str | None = None
) -> Operation:
    """An operation that writes one string as a file, and makes its folder."""
    return build_op("WriteFile", path_input(filename), contents, name=name)


def matching_files(pattern: TensorInput | PathLike, name: str | None = None) -> Tensor:
    """The sorted paths that match a glob pattern, or any of several."""
    return build("MatchingFiles", path_input(pattern), name=name)


def decode_raw(
    input_bytes: TensorInput,
    out_type: DTypeLike,
    little_endian: bool = True,
    name: str | None = None,
    *,
    fixed_length: TensorInput | None = None,
) -> Tensor:
    """Each string's bytes as numbers, along a new axis. It is cut or padded to `fixed_length`."""
    attrs = {"out_type": out_type, "little_endian": little_endian}
    if fixed_length is None:
        return build("DecodeRaw", input_bytes, name=name, **attrs)
    return build("DecodePaddedRaw", input_bytes, fixed_length, name=name, **attrs)


def decode_csv(
    records: TensorInput,
    record_defaults: Sequence[TensorInput],
    field_delim: str = ",",
    use_quote_delim: bool = True,
    name: str | None = None,
    na_value: str = "",
    select_cols: Sequence[int] | None = None,
) -> list[Tensor]:
    """One tensor for each column of lines of CSV.

    A column has the dtype of its default. If that is an empty tensor, the column is required.
    """
    attrs = {"field_delim": field_delim, "use_quote_delim": use_quote_delim, "na_value": na_value}
    inputs = records, record_defaults
    return build_all("DecodeCSV", *inputs, select_cols=select_cols, name=name, **attrs)


def decode_base64(input: TensorInput, name: str | None = None) -> Tensor:
    """The bytes of strings in web-safe base64, which has `-` and `_`."""
    return build("DecodeBase64", input, name=name)


def encode_base64(input: TensorInput, pad: bool = False, name: str | None = None) -> Tensor:
    """Strings in web-safe base64. With `pad`, `=` makes their lengths multiples of 4."""
    return build("EncodeBase64", input, pad=pad, name=name)


def decode_compressed(
    bytes: TensorInput, compression_type: str = "", name: str | None = None
) -> Tensor:
    """Decompress strings in the format "GZIP" or "ZLIB"."""
    return build("DecodeCompressed", bytes, compression_type=compression_type, name=name)


def decode_json_example(json_examples: TensorInput, name: str | None = None) -> Tensor:
    """`Example` messages in JSON as binary ones, for `parse_example`."""
    return build("DecodeJSONExample", json_examples, name=name)


def serialize_tensor(tensor: TensorInput, name: str | None = None) -> Tensor:
    """A tensor as one string, the bytes of its `TensorProto`."""
    return build("SerializeTensor", tensor, name=name)


def parse_tensor(serialized: TensorInput, out_type: DTypeLike, name: str | None = None) -> Tensor:
    """The inverse of `serialize_tensor`."""
    return build("ParseTensor", serialized, out_type=out_type, name=name)
