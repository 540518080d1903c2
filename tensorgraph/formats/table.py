"""The formats. Each is a module, imported on first use, with `read` and perhaps `write`.

The two of protobuf have no `read`: they may hold a whole model, which `Source` takes apart. Nor has
TensorFlow.js's, which `Source` translates into a MetaGraph, and `save` writes as several files.
"""

from __future__ import annotations

from importlib import import_module
from types import ModuleType
from typing import NamedTuple

from tensorgraph.errors import FormatError, listed, suggest


class Format(NamedTuple):
    """A format. One with no suffixes is only read."""

    name: str
    module_name: str
    suffixes: tuple[str, ...] = ()
    has_weights_file: bool = False

    @property
    def module(self) -> ModuleType:
        """What reads and writes the format."""
        return import_module(f"tensorgraph.formats.{self.module_name}")


TFJS_FILE = "model.json"
# Before its release 1.0.
TFJS_EARLY_FILE, TFJS_MANIFEST = "tensorflowjs_model.pb", "weights_manifest.json"
FORMATS = {
    each.name: each
    for each in (
        Format("pb", "binary", (".pb", ".graphdef")),
        Format(
            "pbtxt", "pbtxt", (".pbtxt", ".pb.txt", ".pbtext", ".prototxt", ".textproto", ".txtpb")
        ),
        Format("yaml", "yaml", (".yaml", ".yml"), has_weights_file=True),
        Format("graphml", "graphml", (".graphml", ".graphmlz"), has_weights_file=True),
        Format("tfjs", "tfjs", (TFJS_FILE,)),
        Format("tensor_stream", "tensor_stream"),
    )
}
WRITABLE = {name: each for name, each in FORMATS.items() if each.suffixes}
COMPRESSED_SUFFIXES = (".gz", ".graphmlz")

_DRAWINGS = (".svg", ".dot", ".png", ".pdf")


def format_named(name: str, choices: dict[str, Format]) -> Format:
    """The format that goes by a name, or by a suffix."""
    wanted = str(name).lower().lstrip(".")
    for each in choices.values():
        if wanted == each.name or f".{wanted}" in each.suffixes:
            return each
    raise FormatError(
        f"The format {name!r} is none of {listed(choices)}.{suggest(wanted, choices)}"
    )


def format_for(path: str) -> Format:
    """The format that a file's suffix asks for."""
    name = path.lower().removesuffix(".gz")
    for each in WRITABLE.values():
        if name.endswith(each.suffixes):
            return each
    if name.endswith(_DRAWINGS):
        raise FormatError(f"{path} would be a picture, not a graph file. Use `draw` for pictures.")
    suffixes = ", ".join(each.suffixes[0] for each in WRITABLE.values())
    raise FormatError(
        f"Cannot tell which format to write to {path}. End the name with one of {suffixes}, "
        "or give the format: `--to` on the command line, `format=` in Python."
    )
