"""`Signature`: the inputs and outputs by which a host calls a model."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple, Self

from tensorgraph.builder.scopes import as_operation
from tensorgraph.errors import DTypeError
from tensorgraph.graph.graph import Graph
from tensorgraph.graph.operation import Operation
from tensorgraph.graph.tensor import Tensor, TensorLike
from tensorgraph.proto.model_pb2 import SignatureDef, TensorInfo

DEFAULT_SIGNATURE = "serving_default"
PREDICT = "tensorflow/serving/predict"


class Sparse(NamedTuple):
    """A sparse input or output, as its three tensors; or once it has run, their values."""

    indices: Any
    values: Any
    dense_shape: Any


class Composite(tuple[Any, ...]):
    """The tensors of a ragged or other composite input or output. `info` says what they make."""

    info: TensorInfo

    def __new__(cls, components: Iterable[Any], info: TensorInfo) -> Self:
        self = super().__new__(cls, components)
        self.info = info
        return self

    def __getnewargs__(self) -> tuple[Any, ...]:
        return tuple(self), self.info


class Signature(NamedTuple):
    """Tensors by key. A sparse or ragged one is a tuple, and an output may be an operation."""

    inputs: dict[str, Any]
    outputs: dict[str, Any]
    method_name: str = PREDICT
    # The message that this was read from, which may say more about shapes than the graph does.
    stored: SignatureDef | None = None

    @classmethod
    def of(cls, graph: Graph, inputs: Any, outputs: Any, method_name: str = PREDICT) -> Signature:
        """From tensors or their names: by key, in a list, or just one."""
        return cls(
            _keyed(graph, inputs, own_tensor), _keyed(graph, outputs, own_element), method_name
        )

    def in_graph(self, graph: Graph) -> Signature:
        """The signature of the tensors that have the same names in another graph."""
        twin = Signature.of(graph, self.inputs, self.outputs, self.method_name)
        return twin._replace(stored=self.stored)

    def __repr__(self) -> str:
        return f"Signature(inputs={self.inputs}, outputs={self.outputs})"


def parts(entry: Any) -> list[Any]:
    """The tensors of one input or output."""
    return list(entry) if isinstance(entry, tuple) else [entry]


def with_parts(entry: Any, change: Callable[[Any], Any]) -> Any:
    """An input or output of the same kind, with `change` applied to each of its tensors."""
    if isinstance(entry, Composite):
        return Composite(map(change, entry), entry.info)
    if not isinstance(entry, tuple):
        return change(entry)
    if len(entry) != len(Sparse._fields):
        raise DTypeError("A tuple in a signature is a sparse tensor: (indices, values, shape).")
    return Sparse(*map(change, entry))


def own_tensor(graph: Graph, item: Any) -> Tensor:
    """The tensor of `graph` that a name, a variable or a tensor of any graph stands for."""
    if isinstance(item, TensorLike):
        item = getattr(item, "value", item.as_tensor)()
    if isinstance(item, Tensor | Operation):
        item = item.name
    if not isinstance(item, str):
        raise DTypeError(f"Expected a tensor or its name, but got {item!r}.")
    return graph.get_tensor_by_name(item)


def own_operation(graph: Graph, item: Any) -> Operation:
    """The operation of `graph` that a name, or an operation or tensor of any graph, stands for."""
    if isinstance(item, str):
        return graph[item] if item in graph else graph.get_tensor_by_name(item).op
    return graph[as_operation(item).name]


def own_element(graph: Graph, item: Any) -> Tensor | Operation:
    """As `own_tensor`, but an operation that has no output stands for itself."""
    name = item.name if isinstance(item, Operation) else item
    if isinstance(name, str) and name in graph and graph[name].resolved.dtypes == ():
        return graph[name]
    return own_tensor(graph, name)


def _keyed(graph: Graph, entries: Any, find: Callable[[Graph, Any], Any]) -> dict[str, Any]:
    if isinstance(entries, Mapping):
        if not all(isinstance(key, str) for key in entries):
            raise DTypeError("Give a signature's tensors by string keys, as in {'x': x}.")
        return {
            key: with_parts(entry, lambda item: find(graph, item)) for key, entry in entries.items()
        }
    is_single = isinstance(entries, str | TensorLike) or not isinstance(entries, Iterable)
    keyed: dict[str, Any] = {}
    for item in [] if entries is None else [entries] if is_single else entries:
        found = find(graph, item)
        keyed[found.name.removesuffix(":0")] = found
    return keyed
