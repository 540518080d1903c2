"""Files that get mistaken for graphs: how each is recognized, and what to do about it."""

from __future__ import annotations

import re
from collections.abc import Iterable
from itertools import islice
from typing import NoReturn

from tensorgraph.errors import FormatError
from tensorgraph.proto import wire
from tensorgraph.proto.graph_pb2 import OpDef

LFS_POINTER = b"version https://git-lfs"

_EXPORT = 'Load it in Keras, and call model.export("folder") to get a SavedModel.'
_UNPACK = "Unpack it, and give the graph file or the SavedModel folder inside."
_CONVERTED = "Use the GraphDef or SavedModel that it was converted from."
_BESIDE = "The graph is in the .meta file beside it, or in the saved_model.pb of its model."
_CHECKPOINT = f"part of a checkpoint, which holds the values of variables. {_BESIDE}"
_TFJS = "Give the model.json of the model, or its tensorflowjs_model.pb."
_OP_LIST = (
    "an op list, which declares ops and holds no nodes. "
    "Give it to `tensorgraph check --against` or to `tg.register_ops`."
)
_SAMPLED_OPS = 8
_MAX_OP_BYTES = 1 << 16
TABLE_END = bytes.fromhex("57fb808b247547db")

# Patterns for a file's first bytes.
_SIGNATURES = {
    LFS_POINTER: "a Git LFS pointer. Run `git lfs pull` to fetch the real file.",
    rb"(?i)\s*(?:<\?xml[^>]*>\s*)?(?:<!--.*?-->\s*)?<(?:!doctype html|html|head|body)\b": (
        "an HTML page, perhaps an error or a login page that came in place of a download. "
        "Download the raw file."
    ),
    rb"(?:\.\./[!-~]+|[\w ./\\:~-]+\.(?:pb|pbtxt|meta|ya?ml|graphml))\Z": (
        "a path: a link that was copied as text, or one that was given to `loads` and not `load`."
    ),
    rb"...\0TFL3": f"a TensorFlow Lite (TFLite) model. {_CONVERTED}",
    rb"\x89HDF\r\n": f"an HDF5 file, such as a Keras .h5 model. {_EXPORT}",
    rb"PK\x03\x04.{26}(?:metadata\.json|config\.json|model\.weights\.h5)": (
        f"a .keras model, which is a zip archive of layers and weights. {_EXPORT}"
    ),
    rb"PK\x03\x04.{26}[ -~]*/data\.pkl|\x80[\x02-\x05][\x8a\x95]": "a pickle or a PyTorch model.",
    rb"PK(?:\x03\x04|\x05\x06)|.{257}ustar(?:\x0000|  \0)": f"a zip or tar archive. {_UNPACK}",
    rb"tensorgraph weights \d": "the weights of a YAML or GraphML file. Give that file instead.",
    rb"\s*(?:all_)?model_checkpoint_paths?:": f"the list of a folder's checkpoints. {_BESIDE}",
    rb'\s*\[\s*\{\s*"(?:paths|weights)"': f"the manifest of TensorFlow.js weights. {_TFJS}",
}


def _refuse(what: str) -> NoReturn:
    raise FormatError(f"This is not a TensorFlow graph, but {what}")


def refuse_by_signature(head: bytes) -> None:
    """Say what a file is, if its first bytes show that it is no graph."""
    # Binary graphs start with one of these tags, and may hold anything further on.
    if head.startswith((b"\n", b"\x08\x01", b"\x12")) and re.search(
        rb"[\x01-\x08\x12]", head[:300]
    ):
        return
    for pattern, what in _SIGNATURES.items():
        if re.match(pattern, head, re.DOTALL):
            _refuse(what)


def refuse_op_list() -> NoReturn:
    _refuse(_OP_LIST)


def is_op_list(data: bytes) -> bool:
    """Whether the first entries are OpDefs. They start as NodeDefs do, but have messages inside."""
    names: list[str] = []
    try:
        for number, wire_type, _, start, end in islice(wire.fields(data), _SAMPLED_OPS):
            if (number, wire_type) != (1, wire.DELIMITED) or end - start > _MAX_OP_BYTES:
                return False
            op = wire.parse(OpDef, data[start:end])
            names += [arg.name for arg in (*op.input_arg, *op.output_arg)]
            names += [attr.name for attr in op.attr]
    except FormatError:
        return False
    return bool(names) and all(map(str.isidentifier, names))


def refuse_binary(data: bytes, first_fields: Iterable[tuple[int, int]], name: str) -> None:
    """Say what a binary file is that does not read as a graph, if that can be told."""
    fields = set(first_fields)
    if data.startswith(b"\r\n") and data.count(b"\n") == data.count(b"\r\n"):
        raise FormatError(
            "This is a binary file whose line ends were converted, as Git's autocrlf or FTP's text "
            "mode do. Copy it again as binary; for Git, put `*.pb binary` into .gitattributes."
        )
    if re.match(rb"(?s)\xff\xfe[\r\n\b\x12\"]\0", data):
        raise FormatError(
            "This is a binary file that was re-encoded as text, as PowerShell's `>` does. "
            "It cannot be restored: write it again, straight to a file."
        )
    if data.endswith(TABLE_END) or re.search(r"(?:\.data)?-\d{5}-of-\d{5}$", name):
        _refuse(_CHECKPOINT)
    if re.search(r"group\d+-shard\d+of\d+(?:\.bin)?$", name):
        _refuse(f"a shard of TensorFlow.js weights. {_TFJS}")
    if sum((number, wire.VARINT) in fields for number in range(2, 6)) >= 3 and len(data) < 200:
        _refuse("the fingerprint of a SavedModel. Give the folder that it is in.")
    if re.match(rb"(?s)\n.{1,4}(?:\x10.)?[\x1a\x22].root", data):
        _refuse("the Keras metadata of a SavedModel. Give the folder that it is in.")
    has_onnx_graph = fields >= {(1, wire.VARINT), (7, wire.DELIMITED), (8, wire.DELIMITED)}
    if has_onnx_graph or re.match(rb"(?s)\x08[\x03-\x1f](?:\x12.[ -~]{4}|:)", data):
        _refuse(f"an ONNX model. {_CONVERTED}")
