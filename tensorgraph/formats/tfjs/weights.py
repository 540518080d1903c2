"""The weights manifest and its shards, which hold the values of all constants end to end."""

from __future__ import annotations

import math
import os
import sys
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np

from tensorgraph.errors import FileError, FormatError
from tensorgraph.files import explained, followed, inside
from tensorgraph.formats.limits import check_message_size
from tensorgraph.formats.tfjs.json_messages import expect
from tensorgraph.formats.wrong_files import LFS_POINTER
from tensorgraph.proto.wire import Buffer
from tensorgraph.values.arrays import Array

SHARD_BYTES = 4 << 20

_NUMBER_TYPES = ("float32", "int32", "bool", "complex64")
_QUANTIZED_TYPES = {"float32": ("uint8", "uint16", "float16"), "int32": ("uint8", "uint16")}
_LENGTH_BYTES = 4
_ADVICE = "Download or copy the model again, with all its shards."


class Weight(NamedTuple):
    """A constant's shape, and its elements in a flat array."""

    shape: list[int]
    values: Array


def read_weights(manifest: object, model_file: Path | None) -> dict[str, Weight]:
    """The weights by name. Of two with one name the later counts, as in TensorFlow.js."""
    weights, total = {}, 0
    for entry in expect(manifest, list, "weightsManifest"):
        group = expect(entry, dict, "A group of weightsManifest")
        names = expect(group.get("paths"), list, "A group's paths")
        paths = [_shard_path(expect(name, str, "A shard's path"), model_file) for name in names]
        total += sum(path.stat().st_size for path in paths)
        check_message_size(total)
        shards = _Shards(paths)
        for item in expect(group.get("weights"), list, "A group's weights"):
            spec = expect(item, dict, "A weight")
            name = expect(spec.get("name"), str, "A weight's name")
            weights[name] = _read_weight(spec, f"the weight {name!r}", shards)
        shards.check_all_taken()
    return weights


def _shard_path(name: str, model_file: Path | None) -> Path:
    if model_file is None:
        raise FileError(
            f"The model keeps its weights in {name!r}, but came with no folder to look in. "
            "Load its model.json by its path."
        )
    if not name.isprintable():
        raise FormatError(f"{name[:300]!r} is not the name of a shard.")
    if not os.path.lexists(model_file.parent / name):
        model_file = followed(model_file)
    with explained("read the shard", repr(name[:300])):
        path = inside(model_file.parent, name, model_file)
        if not path.is_file():
            raise FileError(f"The shard {name!r} is missing. {_ADVICE}")
    return path


class _Shards:
    """The bytes of one group's shards, taken from the front. A weight may span several."""

    def __init__(self, paths: list[Path]) -> None:
        pieces = []
        for path in paths:
            with explained("read the shard", path):
                pieces.append(path.read_bytes())
            if pieces[-1].startswith(LFS_POINTER):
                raise FormatError(f"The shard {path} is a Git LFS pointer. Run `git lfs pull`.")
        self._rest = memoryview(b"".join(pieces))
        # All shards but the last have one size, so a shorter one among them is the suspect.
        full = max(map(len, pieces), default=0)
        suspects = [path for path, piece in zip(paths, pieces) if len(piece) < full] or paths[-1:]
        self._suspect = repr(suspects[0].name) if suspects else "a shard"

    def take(self, size: int, what: str) -> memoryview:
        if size > len(self._rest):
            raise FormatError(
                f"The shards end before {what} does: {self._suspect} seems truncated. {_ADVICE}"
            )
        taken, self._rest = self._rest[:size], self._rest[size:]
        return taken

    def check_all_taken(self) -> None:
        if self._rest:
            raise FormatError(
                f"The shards hold {len(self._rest):,} bytes more than the manifest lists, so "
                f"{self._suspect} or another is damaged or belongs to another model. {_ADVICE}"
            )


def _read_weight(spec: Mapping[str, object], what: str, shards: _Shards) -> Weight:
    shape = expect(spec.get("shape"), list, f"The shape of {what}")
    # JavaScript does not tell 3.0 from 3.
    shape = [int(size) if type(size) is float and size.is_integer() else size for size in shape]
    if len(shape) > 254 or not all(type(size) is int and 0 <= size < 2**63 for size in shape):
        raise FormatError(f"The shape of {what} is not a list of up to 254 sizes.")
    count, dtype = math.prod(shape), spec.get("dtype")
    if dtype == "string":
        strings = []
        for _ in range(count):
            length = int.from_bytes(shards.take(_LENGTH_BYTES, what), "little")
            strings.append(bytes(shards.take(length, what)))
        return Weight(shape, np.array(strings, object))
    if not isinstance(dtype, str) or dtype not in _NUMBER_TYPES:
        raise FormatError(f"The dtype of {what} is {dtype!r}, which TensorFlow.js does not have.")
    if spec.get("quantization") is None:
        stored = np.dtype("uint8" if dtype == "bool" else dtype)
        values = np.frombuffer(shards.take(count * stored.itemsize, what), stored)
        return Weight(shape, values.astype(dtype, copy=False))
    quantization = expect(spec["quantization"], dict, f"The quantization of {what}")
    kind = quantization.get("dtype")
    if kind not in _QUANTIZED_TYPES.get(dtype, ()):
        raise FormatError(f"The quantization of {what} is {kind!r}, which {dtype} cannot have.")
    codes = np.frombuffer(shards.take(count * np.dtype(kind).itemsize, what), kind)
    if kind == "float16":
        return Weight(shape, codes.astype(dtype))
    scale, low = (_number(quantization.get(key), f"{key} of {what}") for key in ("scale", "min"))
    with np.errstate(all="ignore"):
        values = codes * scale + low
        # JavaScript rounds a half up, and numpy to the even number.
        return Weight(shape, (np.floor(values + 0.5) if dtype == "int32" else values).astype(dtype))


def _number(value: object, what: str) -> float:
    if not isinstance(value, int | float) or not abs(value) <= sys.float_info.max:
        raise FormatError(f"The quantization's {what} is missing, or not a finite number.")
    return float(value)


def write_weights(
    weights: Mapping[str, Array], prefix: str
) -> tuple[list[object], dict[str, list[Buffer]]]:
    """The manifest of arrays that have TensorFlow.js's dtypes, and each shard's chunks by name."""
    shards: list[list[Buffer]] = []
    room = 0
    for chunk in (chunk for array in weights.values() for chunk in _encoded(array)):
        while chunk:
            if not room:
                shards.append([])
                room = SHARD_BYTES
            piece, chunk = chunk[:room], chunk[room:]
            shards[-1].append(piece)
            room -= len(piece)
    files = {
        f"{prefix}group1-shard{number}of{len(shards)}.bin": shard
        for number, shard in enumerate(shards, 1)
    }
    specs = [
        {"name": name, "shape": a.shape, "dtype": "string" if a.dtype.hasobject else a.dtype.name}
        for name, a in weights.items()
    ]
    return [{"paths": list(files), "weights": specs}], files


def _encoded(array: Array) -> Iterator[memoryview]:
    if array.dtype.hasobject:
        parts = (len(text).to_bytes(_LENGTH_BYTES, "little") + text for text in array.flat)
        yield memoryview(b"".join(parts))
    else:
        yield np.ascontiguousarray(array).reshape(-1).view("uint8").data
