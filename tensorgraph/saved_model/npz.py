"""Exporting weights to numpy's `.npz`."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from tensorgraph.errors import DTypeError
from tensorgraph.files import PathLike, replacing
from tensorgraph.formats.source import path_text
from tensorgraph.graph import Graph
from tensorgraph.graph.operation import constant_value
from tensorgraph.graph.traversal import all_operations
from tensorgraph.model.model import Model
from tensorgraph.saved_model.checkpoint import Checkpoint
from tensorgraph.saved_model.variable_keys import OBJECT_GRAPH
from tensorgraph.values.arrays import Array, to_array
from tensorgraph.values.numpy_files import write_npz
from tensorgraph.values.tensors import TensorValue


class _Constants(Mapping[str, Array]):
    """A graph's constants by name; one in a function goes by `function/name`."""

    def __init__(self, graph: Graph) -> None:
        self._values: dict[str, TensorValue] = {}
        for op in all_operations(graph):
            if (value := constant_value(op)) and value.dtype.is_numpy_compatible:
                function = op.graph.function
                self._values[f"{function.name}/{op.name}" if function else op.name] = value

    def __getitem__(self, name: str) -> Array:
        self._values[name].check_expansion()
        return self._values[name].array()

    def __iter__(self) -> Iterator[str]:
        return iter(self._values)

    def __len__(self) -> int:
        return len(self._values)


def export_weights(source: Model | Graph | Mapping[str, Any], path: PathLike) -> list[str]:
    """Write an `.npz` file that `numpy.load` reads without pickles. Returns the names in it.

    It holds a model's variables, or if it has none its constants; a graph's constants; or the
    tensors of a checkpoint. A dtype that numpy lacks, such as bfloat16, is widened.
    """
    values: Any = (source.variables or source.graph) if isinstance(source, Model) else source
    values = _Constants(values) if isinstance(values, Graph) else values
    if not isinstance(values, Mapping):
        raise DTypeError(f"Expected a Model, a Graph or a dict, but got {type(source).__name__}.")
    names = [name for name in values if name != OBJECT_GRAPH or not isinstance(values, Checkpoint)]
    with replacing(path_text(path)) as file:
        write_npz(file, ((name, to_array(values[name])[0]) for name in names))
    return names
