"""TensorFlow.js graph models. An input is a model.json, a separator and a shard.

Few changes of bytes leave JSON valid, so the shard's first bytes also choose a value to replace.
"""

from __future__ import annotations

import atexit
import json
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

import tensorgraph as tg

_SEPARATOR = b"<shard>"
_FOLDER = Path(tempfile.mkdtemp())
atexit.register(shutil.rmtree, _FOLDER)

_VALUES: list[object] = [None, True, -1, 0, 2**70, 0.5, 1e400, "", "w", "\ud800", [], [[]], [0], {}]
_WORDS = "uint8 uint16 float16 float32 int32 bool string complex64 DT_STRING DT_QINT8 DT_HALF Prelu"
WORDS = [_SEPARATOR, *(word.encode() for word in _WORDS.split())]
_MODEL = b"""{"modelTopology":{"node":[{"name":"x","op":"Placeholder"},
{"name":"w","op":"Const","attr":{"dtype":{"type":%s},"value":{"tensor":{"tensorShape":{}}}}},
{"name":"y","op":"_FusedMatMul","input":["x","w","w"],
"attr":{"fused_ops":{"list":{"s":["Qmlhc0FkZA==",[69,108,117]]}},"epsilon":{"f":1}}}],
"library":{"function":[{"signature":{"name":"f","inputArg":[{"name":"a"}],"outputArg":[{"name":"b"}]},
"nodeDef":[{"name":"p","op":"Prelu","input":["a","a"]}],"ret":{"b":"p:0"}}]}},
"signature":{"inputs":{"x":{"name":"x:0","resourceId":1}},"outputs":{"y":{"name":"y:0"}}},
"modelInitializer":{"node":[{"name":"t","op":"HashTableV2"},{"name":"y","op":"Identity","input":["t"]}]},
"initializerSignature":{"outputs":{"y":{"name":"y:0","resourceId":1}}},
"weightsManifest":[{"paths":["shard"],"weights":[{"name":"w","shape":[2],"dtype":%s}]}]}"""


def seeds() -> Iterator[bytes]:
    quantized = b'"float32","quantization":{"dtype":"uint16","min":0,"scale":1}'
    for dtype, stored, size in (
        (b"9", b'"int32"', 8),
        (b"7", b'"string"', 8),
        (b"1", quantized, 4),
    ):
        yield _MODEL % (dtype, stored) + _SEPARATOR + bytes(2 + size)


def _with_value(text: bytes, place: int, value: object) -> bytes:
    """The JSON with the value at one place, counted breadth first, replaced."""
    try:
        parents = [json.loads(text)]
    except (ValueError, RecursionError):
        return text
    for parent in parents:
        if isinstance(parent, dict | list):
            for key in list(parent) if isinstance(parent, dict) else range(len(parent)):
                parents.append(parent[key])
                if len(parents) == place:
                    parent[key] = value
    return json.dumps(parents[0]).encode()


def check(data: bytes) -> None:
    text, _, rest = data.partition(_SEPARATOR)
    if len(rest) > 1 and rest[0]:
        text = _with_value(text, rest[0], _VALUES[rest[1] % len(_VALUES)])
    (_FOLDER / "model.json").write_bytes(text)
    (_FOLDER / "shard").write_bytes(rest[2:])
    tg.load_model(_FOLDER)
