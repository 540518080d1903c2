"""tensor_stream's graphs and checkpoints: whatever is translated must make a sound GraphDef."""

from __future__ import annotations

import base64
import zlib
from collections.abc import Iterator

from tensorgraph.errors import FormatError
from tensorgraph.formats import tensor_stream
from tensorgraph.formats.tensor_stream.checkpoints import read_values
from tensorgraph.formats.tensor_stream.context import RULES
from tensorgraph.graph.names import VALID_NAME
from tensorgraph.values import dtypes

_START = """\
- {op: const, name: i, attrs: {value: 1, data_type: int32, shape: []}}
- {op: const, name: s, attrs: {value: [2, 1]}}
- {op: const, name: f, attrs: {value: [[0.5], [2.0]], data_type: float64}}
- {op: placeholder, name: x, attrs: {shape: [1, 3, 3, 1]}}
- {op: variable_v2, name: v, attrs: {var_name: w}}
"""
_INPUTS = ("f", "f, i", "x, x", "s, f, f", "v, i, f", "f, s, s, i", "x, s, x")
_ATTRS = (
    "axis: keepdims: size: num: n: num_partitions: strides: padding: seed: dtype: out_type: "
    "output_type: var_name: container: new_shape: channels: minval: sorted: message: shape:"
)
_VALUES = ("[]", "null", "-1", "true", ".nan", "1e30", "string", "boolean", "uint8", "!binary ")
WORDS = [word.replace(":", ": ").encode() for word in (*_ATTRS.split(), *_VALUES, *RULES)]


def seeds() -> Iterator[bytes]:
    """Each op with several sets of inputs, and a checkpoint."""
    for op in RULES:
        for inputs in _INPUTS:
            last = f"- {{op: {op}, name: y, inputs: [{inputs}], attrs: {{value: 1, axis: 0}}}}\n"
            seed = f"{_START}{last}- {{op: index, name: z, inputs: [y, i]}}\n".encode()
            try:
                check(seed)
            except FormatError:
                continue
            yield seed
    data = base64.b64encode(zlib.compress(bytes(8)))
    yield b"variables:\n  w:\n    shape: [2]\n    data: " + data


def check(data: bytes) -> None:
    """Raise AssertionError if a translation has a bad name or a dangling input."""
    if data.startswith(b"variables"):
        read_values(data, {"w": dtypes.float32})
        return
    graph = tensor_stream.read(data)
    names = [node.name for node in graph.as_graph_def().node]
    assert len(set(names)) == len(names)
    assert all(map(VALID_NAME.fullmatch, names))
    assert all(other in graph for op in graph for other in op.dependencies())
