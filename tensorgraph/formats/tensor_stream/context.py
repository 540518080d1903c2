"""The registry of translation rules, and the context in which a rule translates one node."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TypeAlias, TypeVar

import numpy as np

from tensorgraph.builder import add_constant, create_op
from tensorgraph.errors import GraphError
from tensorgraph.formats.tensor_stream.nodes import Node
from tensorgraph.formats.tensor_stream.usage import Branch, Usage
from tensorgraph.graph import Graph, Operation, Tensor
from tensorgraph.values import dtypes
from tensorgraph.values.arrays import Array
from tensorgraph.values.dtypes import DType
from tensorgraph.values.tensors import TensorValue

# An operation whose first output is the node's value, or the results of a node that has several.
Result: TypeAlias = Operation | list[Tensor]
R = TypeVar("R", bound="Callable[[NodeContext], Result]")

RULES: dict[str, Callable[[NodeContext], Result]] = {}

_MAX_UNUSED_RESULTS = 1024


def rule(*names: str) -> Callable[[R], R]:
    """Register the translation of these ops."""

    def register(function: R) -> R:
        RULES.update(dict.fromkeys(names, function))
        return function

    return register


class Translation:
    """The graph that is being built, and what each node of the file has become in it."""

    def __init__(self, usage: Usage, graph: Graph) -> None:
        self.usage = usage
        self.graph = graph
        self.results: dict[str, Result] = {}
        self.literals: dict[Tensor, Array] = {}
        self.variables: dict[str, Tensor] = {}
        self.gated: dict[Branch, list[Operation]] = {}
        self.dropped: list[str] = []

    def operation(self, name: str) -> Operation:
        """The operation that has a node's name."""
        return self.graph[self.usage.names[name]]


class NodeContext:
    """The translation of one node. `ctx[i]` is an input; `finish` builds its final op."""

    def __init__(self, translation: Translation, node: Node) -> None:
        self.translation = translation
        self.usage = translation.usage
        self.node = node
        self.name = translation.usage.names[node.name]
        self._inputs: dict[int, Tensor] = {}

    def has(self, index: int) -> bool:
        """Whether the node has this optional input."""
        return index < len(self.node.inputs) and self.node.inputs[index] is not None

    def source(self, index: int) -> str:
        """The name of the node that an input comes from."""
        name = self.node.inputs[index] if self.has(index) else None
        if name is None:
            raise self.node.error(f"it lacks input {index + 1}.")
        return name

    def results(self, index: int) -> list[Tensor] | None:
        """The results of an input that has several."""
        result = self.translation.results[self.source(index)]
        return result if isinstance(result, list) else None

    def __getitem__(self, index: int) -> Tensor:
        if index not in self._inputs:
            self._inputs[index] = self._value_of(self.source(index))
        return self._inputs[index]

    def _value_of(self, name: str) -> Tensor:
        result = self.translation.results[name]
        if isinstance(result, list):
            return self.op("Pack", self.promote(result))
        if result.schema is None:
            return self.op("Identity", result.output(), T=self.usage.nodes[name].dtype)
        if not result.resolved.dtypes:
            raise GraphError(f"Its input {name!r} has no value.")
        return result.output()

    def tensors(self) -> list[Tensor]:
        """All inputs, of which there is at least one."""
        return [self[index] for index in range(len(self.node.inputs) or 1)]

    def floats(self, count: int) -> list[Tensor]:
        """The first inputs, in one floating dtype."""
        return self.promote([self[index] for index in range(count)], floating=True)

    def indexes(self, index: int) -> Tensor:
        """An input as int32 or int64."""
        tensor = self[index]
        return tensor if tensor.dtype is dtypes.int64 else self.cast(tensor, dtypes.int32)

    def vector(self, index: int) -> Tensor:
        """An input that is a shape, where a scalar means a vector of one."""
        tensor = self.indexes(index)
        return self.op("Reshape", tensor, self.constant([1])) if tensor.shape.rank == 0 else tensor

    def static(self, index: int) -> Array | None:
        """An input's value, if it is a numeric constant."""
        value = self.translation.literals.get(self[index], self[index].fact.value)
        return None if value is None or value.dtype.hasobject else value

    def static_sizes(self, index: int) -> list[int]:
        """The shape that an input holds, or an empty list if it is not constant."""
        value = self.static(index)
        return [] if value is None or value.dtype.kind != "i" else value.ravel().tolist()

    def count(self, stated: int | None) -> int:
        """The number of the node's results: as stated, or as many as the file picks."""
        picked = self.usage.picked.get(self.node.name, 0)
        if (stated or picked) > len(self.usage.nodes) + _MAX_UNUSED_RESULTS:
            raise GraphError(f"It would have {stated or picked:,} results.")
        return stated or picked

    def op(self, op_type: str, *inputs: Tensor | list[Tensor], **attrs: object) -> Tensor:
        """Build an intermediate op in the node's scope."""
        return create_op(op_type, inputs, attrs, f"{self.helper_name(op_type)}/").output()

    def finish(self, op_type: str, *inputs: Tensor | list[Tensor], **attrs: object) -> Operation:
        """Build the op that has the node's name."""
        return create_op(op_type, inputs, attrs, f"{self.name}/")

    def group(self, results: list[Tensor]) -> list[Tensor]:
        """Make several tensors the outputs of the op that has the node's name."""
        return self.finish("IdentityN", results).outputs

    def helper_name(self, base: str) -> str:
        """A free name in the node's scope."""
        return self.usage.unique_name(f"{self.name}/{base}")

    def constant(
        self, value: object, dtype: DType = dtypes.int32, name: str | None = None
    ) -> Tensor:
        """Build a constant, rounding the value if need be."""
        with np.errstate(all="ignore"):
            converted = TensorValue.of(np.asarray(value).astype(dtype.numpy), dtype, copy=False)
        return add_constant(
            self.translation.graph, converted, f"{name or self.helper_name('Const')}/"
        )

    def cast(self, tensor: Tensor, dtype: DType) -> Tensor:
        """The tensor in `dtype`. A small constant is rebuilt from the file's full precision."""
        if tensor.dtype is dtype:
            return tensor
        if dtypes.string in (dtype, tensor.dtype):
            raise GraphError(f"{tensor.name!r} is {tensor.dtype} where {dtype} is needed.")
        if tensor in self.translation.literals:
            return self.constant(self.translation.literals[tensor], dtype)
        return self.op("Cast", tensor, DstT=dtype)

    def promote(self, tensors: Sequence[Tensor], floating: bool = False) -> list[Tensor]:
        """The tensors in the widest of their dtypes, as Ruby mixes numbers freely."""
        found = [tensor.dtype for tensor in tensors] or [dtypes.float32]
        widest = max(found, key=lambda dtype: (dtype.is_floating, dtype.is_integer, dtype.size))
        dtype = dtypes.float32 if floating and not widest.is_floating else widest
        return [self.cast(tensor, dtype) for tensor in tensors]

    def all_axes(self, tensor: Tensor) -> Tensor:
        """The numbers from 0 up to the tensor's rank."""
        return self.op("Range", self.constant(0), self.op("Rank", tensor), self.constant(1))

    def gated(self, op: Operation) -> Operation:
        """Have `op` run only if the branch of a `case` that alone uses this node is taken."""
        branch = self.usage.branches.get(self.node.name)
        if branch is not None:
            self.translation.gated.setdefault(branch, []).append(op)
        return op
