"""A graph file on its own, or in a model folder with its checkpoints."""

from __future__ import annotations

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tensorgraph.errors import FormatError, Notice, listed
from tensorgraph.files import PathLike, explained, inside
from tensorgraph.formats.decoding import as_utf8, decompressed, read_file
from tensorgraph.formats.source import Source, naming, path_text
from tensorgraph.formats.tensor_stream import checkpoints
from tensorgraph.formats.tensor_stream.context import Translation
from tensorgraph.formats.tensor_stream.translation import translate
from tensorgraph.graph import Graph
from tensorgraph.model.model import Model
from tensorgraph.values import dtypes
from tensorgraph.values.arrays import Array

_GRAPH_FILE, _META_FILE = "model.yaml", "model.meta"


def read(data: bytes, folder: Path | None = None) -> Graph:
    """The graph in the UTF-8 text of a graph file."""
    return translate(data).graph


def read_model(source: Source, checkpoint: PathLike | None) -> Model:
    """A graph file with the values of its variables.

    `checkpoint` is a file's path, or its name in the graph's folder. By default, a `model.yaml`
    goes with the last one saved beside it.
    """
    with naming(source.name):
        translation = translate(source.data)
    folder = source.path.parent if source.path else Path()
    if checkpoint is not None:
        given = Path(path_text(checkpoint))
        path = given if given.is_file() else checkpoints.find_checkpoint(folder, str(given))
    elif not (translation.usage.variables and source.path and source.path.name == _GRAPH_FILE):
        return Model(translation.graph)
    elif (folder / _META_FILE).is_file():
        with _reading(inside(folder, _META_FILE, source.path)) as meta:
            name = checkpoints.checkpoint_name(meta)
        path = checkpoints.find_checkpoint(folder, name)
    elif any(folder.glob("*.ckpt")):
        path = checkpoints.find_checkpoint(folder, None)
    else:
        names = listed(translation.usage.variables.values(), 3)
        message = f"The variables {names} have no values, as {folder} has no checkpoint."
        warnings.warn(message, Notice, stacklevel=4)
        return Model(translation.graph)
    with _reading(path) as data:
        return Model(translation.graph, variables=_values(translation, data))


@contextmanager
def _reading(path: Path) -> Iterator[bytes]:
    with explained("read", path), naming(str(path)):
        yield as_utf8(decompressed(read_file(path)))


def _values(translation: Translation, checkpoint: bytes) -> dict[str, Array]:
    """By the name of each variable's node, its value in its dtype."""
    usage = translation.usage
    packed_as = {
        key: usage.nodes[name].dtype or dtypes.float32 for name, key in usage.variables.items()
    }
    saved, values = checkpoints.read_values(checkpoint, packed_as), {}
    for name, key in usage.variables.items():
        variable = translation.operation(name)
        shape = variable.attrs["shape"]
        if not shape.is_compatible_with(saved[key].shape):
            raise FormatError(
                f"The checkpoint has the shape {saved[key].shape} for {key!r}, but the graph "
                f"has {shape}. Are they of the same model?"
            )
        values[variable.name] = saved[key].astype(variable.attrs["dtype"].numpy)
    return values
