"""tensor_stream's checkpoints: YAML that holds base64 of zlib of each variable's packed values."""

from __future__ import annotations

import math
import zlib
from pathlib import Path

from tensorgraph.errors import FileError, FormatError, LimitError, listed
from tensorgraph.files import inside
from tensorgraph.formats.limits import MAX_EXPANDED_BYTES
from tensorgraph.formats.plain import Plain, PlainError
from tensorgraph.formats.plain.blobs import read_blob
from tensorgraph.formats.plain.checks import at, integer, mapping, resolved
from tensorgraph.formats.tensor_stream.nodes import field, packed_dtype, sizes, unpacked
from tensorgraph.formats.weights import NO_WEIGHTS
from tensorgraph.formats.yaml.parser import parsed
from tensorgraph.values.arrays import Array
from tensorgraph.values.dtypes import DType


def checkpoint_name(meta: bytes) -> str:
    """The name of the checkpoint that a `model.meta` file points to."""
    with parsed(meta) as document:
        step = mapping(document).get("gs")
        return "model-.ckpt" if resolved(step) is None else f"model-{at('gs', integer, step)}-.ckpt"


def find_checkpoint(folder: Path, name: str | None) -> Path:
    """The checkpoint of that name, or with no name the folder's only one."""
    choices = sorted(path.name for path in folder.glob("*.ckpt"))
    if name is None and len(choices) == 1:
        name = choices[0]
    if name is None or name not in choices:
        missing = "model.meta to name its checkpoint" if name is None else f"checkpoint {name!r}"
        raise FileError(
            f"{folder} has no {missing}. Its checkpoints are: {listed(choices)}. "
            "Name the one to use with `checkpoint`."
        )
    return inside(folder, name, folder / "model.yaml")


def read_values(data: bytes, wanted: dict[str, DType]) -> dict[str, Array]:
    """The wanted variables. The file does not say what dtype each was packed as."""
    with parsed(data) as document:
        if not isinstance(document, dict) or not {"variables", ":variables"} & document.keys():
            raise FormatError("This is not a tensor_stream checkpoint: it has no 'variables'.")
        return field(document, "variables", _variables, wanted)


def _variables(value: Plain, wanted: dict[str, DType]) -> dict[str, Array]:
    saved, values, room = mapping(value), {}, MAX_EXPANDED_BYTES
    for name, dtype in wanted.items():
        if name not in saved:
            raise FormatError(f"The checkpoint has no variable {name!r}. It has: {listed(saved)}.")
        values[name] = at(name, _variable, saved[name], dtype, room)
        room -= values[name].nbytes
    return values


def _variable(value: Plain, dtype: DType, room: int) -> Array:
    shape = field(value, "shape", sizes)
    size = math.prod(shape[:33]) * packed_dtype(dtype).itemsize
    if size > room:
        raise LimitError("The checkpoint's variables expand to more than the limit of 2 GiB.")
    compressed = field(value, "data", read_blob, NO_WEIGHTS)
    inflater = zlib.decompressobj()
    try:
        packed = inflater.decompress(compressed, size + 1)
    except zlib.error as error:
        raise PlainError(f"The variable's data is corrupt ({error}).") from None
    if len(packed) <= size and not inflater.eof:
        raise PlainError("The variable's data is truncated.")
    if len(packed) > size:
        raise PlainError(f"The data is more than a {dtype} tensor of shape {shape[:40]} holds.")
    return unpacked(packed, dtype, shape)
