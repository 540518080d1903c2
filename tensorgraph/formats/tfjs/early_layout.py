"""Graph models from before TensorFlow.js 1.0: a binary GraphDef, and a manifest beside it."""

from __future__ import annotations

from pathlib import Path

from tensorgraph.errors import FileError
from tensorgraph.files import explained, inside
from tensorgraph.formats.decoding import as_utf8, read_file
from tensorgraph.formats.table import TFJS_EARLY_FILE, TFJS_MANIFEST
from tensorgraph.formats.tfjs.json_messages import parse_json
from tensorgraph.formats.tfjs.reader import constants, fill_constants, lacks_values
from tensorgraph.formats.tfjs.weights import read_weights
from tensorgraph.proto import wire
from tensorgraph.proto.graph_pb2 import GraphDef


def with_weights(data: bytes, path: Path) -> bytes:
    """The GraphDef at `path` with its constants filled in, if the converter has emptied them.

    TensorFlow would take an emptied constant for zeros.
    """
    graph = wire.parse(GraphDef, data)
    tensors = {n.name: n.attr["value"].tensor for n in constants(graph) if "value" in n.attr}
    emptied = {name for name, tensor in tensors.items() if lacks_values(tensor)}
    if not emptied or any(tensor.tensor_content for tensor in tensors.values()):
        return data
    if not path.with_name(TFJS_MANIFEST).exists():
        raise FileError(
            f"This is the graph of a TensorFlow.js model, and has no weights. Put its "
            f"{TFJS_MANIFEST} and its shards beside it."
        )
    with explained("read", TFJS_MANIFEST):
        manifest = parse_json(as_utf8(read_file(inside(path.parent, TFJS_MANIFEST, path))))
    weights = read_weights(manifest, path)
    if path.name != TFJS_EARLY_FILE and emptied.isdisjoint(weights):
        return data  # Another graph in the same folder.
    fill_constants([graph], weights)
    return wire.serialize(graph)
