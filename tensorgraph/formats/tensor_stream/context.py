"""What a rule works with while it translates one node, and the table of rules."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, TypeAlias, TypeVar

import numpy as np

from tensorgraph.builder import add_constant, create_op
from tensorgraph.errors import GraphError
from tensorgraph.formats.tensor_stream.nodes import Node
from tensorgraph.formats.tensor_stream.usage import Branch, Survey
from tensorgraph.graph import Graph, Operation, Tensor
from tensorgraph.values import dtypes
from tensorgraph.values.arrays import Array
from tensorgraph.values.dtypes import DType
from tensorgraph.values.tensors import TensorValue

# An operation whose first output is the node's value, or the results of a node that has several.
Result: TypeAlias = Operation | list[Tensor]
R = TypeVar("R", bound="Callable[[Step], Result]")

RULES: dict[str, Callable[[Step], Result]] = {}

_SPARE_RESULTS = 1024


def rule(*names: str) -> Callable[[R], R]:
    """Register the translation of these ops."""

    def register(function: R) -> R:
        RULES.update(dict.fromkeys(names, function))
        return function

    return register


class Progress:
    """What has been built so far."""

    def __init__(self, survey: Survey, graph: Graph) -> None:
        self.survey = survey
        self.graph = graph
        self.results: dict[str, Result] = {}
        self.literals: dict[Tensor, Array] = {}
        self.variables: dict[str, Tensor] = {}
        self.lazy: dict[Branch, list[Operation]] = {}
        self.dropped: list[str] = []

    def operation(self, name: str) -> Operation:
        """The operation that has a node's name."""
        return self.graph[self.survey.names[name]]


class Step:
    """The translation of one node. `step[i]` is an input; `last` builds the op of its name."""

    def __init__(self, progress: Progress, node: Node) -> None:
        self.progress = progress
        self.survey = progress.survey
        self.node = node
        self.name = progress.survey.names[node.name]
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
        result = self.progress.results[self.source(index)]
        return result if isinstance(result, list) else None

    def __getitem__(self, index: int) -> Tensor:
        if index not in self._inputs:
            self._inputs[index] = self._value_of(self.source(index))
        return self._inputs[index]

    def _value_of(self, name: str) -> Tensor:
        result = self.progress.results[name]
        if isinstance(result, list):
            return self.op("Pack", self.alike(result))
        if result.schema is None:
            return self.op("Identity", result.output(), T=self.survey.nodes[name].dtype)
        if not result.resolved.dtypes:
            raise GraphError(f"Its input {name!r} has no value.")
        return result.output()

    def tensors(self) -> list[Tensor]:
        """All inputs, of which there is at least one."""
        return [self[index] for index in range(len(self.node.inputs) or 1)]

    def floats(self, count: int) -> list[Tensor]:
        """The first inputs, in one floating dtype."""
        return self.alike([self[index] for index in range(count)], floating=True)

    def indexes(self, index: int) -> Tensor:
        """An input as int32 or int64."""
        tensor = self[index]
        return tensor if tensor.dtype is dtypes.int64 else self.cast(tensor, dtypes.int32)

    def vector(self, index: int) -> Tensor:
        """An input that is a shape, for which a number may stand."""
        tensor = self.indexes(index)
        return self.op("Reshape", tensor, self.constant([1])) if tensor.shape.rank == 0 else tensor

    def known(self, index: int) -> Array | None:
        """An input's value, if that is made of numbers that are known now."""
        value = self.progress.literals.get(self[index], self[index].fact.value)
        return None if value is None or value.dtype.hasobject else value

    def known_sizes(self, index: int) -> list[int]:
        """The shape that an input holds, or nothing if that is not known now."""
        value = self.known(index)
        return [] if value is None or value.dtype.kind != "i" else value.ravel().tolist()

    def count(self, stated: int | None) -> int:
        """The number of the node's results: as stated, or as many as the file picks."""
        picked = self.survey.picked.get(self.node.name, 0)
        if (stated or picked) > len(self.survey.nodes) + _SPARE_RESULTS:
            raise GraphError(f"It would have {stated or picked:,} results.")
        return stated or picked

    def op(self, op_type: str, *inputs: Any, **attrs: Any) -> Tensor:
        """Build one of the ops that lead up to the last."""
        return create_op(op_type, inputs, attrs, f"{self.helper_name(op_type)}/").output()

    def last(self, op_type: str, *inputs: Any, **attrs: Any) -> Operation:
        """Build the op that has the node's name."""
        return create_op(op_type, inputs, attrs, f"{self.name}/")

    def group(self, results: list[Tensor]) -> list[Tensor]:
        """Make several tensors the outputs of the op that has the node's name."""
        return self.last("IdentityN", results).outputs

    def helper_name(self, base: str) -> str:
        """A free name in the node's scope."""
        return self.survey.claim(f"{self.name}/{base}")

    def constant(self, value: Any, dtype: DType = dtypes.int32, name: str | None = None) -> Tensor:
        """Build a constant, with no objection to rounding."""
        with np.errstate(all="ignore"):
            converted = TensorValue.of(np.asarray(value).astype(dtype.numpy), dtype, copy=False)
        return add_constant(self.progress.graph, converted, f"{name or self.helper_name('Const')}/")

    def cast(self, tensor: Tensor, dtype: DType) -> Tensor:
        """The tensor in `dtype`. A small constant is made anew from the digits in the file."""
        if tensor.dtype is dtype:
            return tensor
        if dtypes.string in (dtype, tensor.dtype):
            raise GraphError(f"{tensor.name!r} is {tensor.dtype} where {dtype} is needed.")
        if tensor in self.progress.literals:
            return self.constant(self.progress.literals[tensor], dtype)
        return self.op("Cast", tensor, DstT=dtype)

    def alike(self, tensors: Sequence[Tensor], floating: bool = False) -> list[Tensor]:
        """The tensors in the widest of their dtypes, as Ruby mixes numbers freely."""
        found = [tensor.dtype for tensor in tensors] or [dtypes.float32]
        widest = max(found, key=lambda dtype: (dtype.is_floating, dtype.is_integer, dtype.size))
        dtype = dtypes.float32 if floating and not widest.is_floating else widest
        return [self.cast(tensor, dtype) for tensor in tensors]

    def all_axes(self, tensor: Tensor) -> Tensor:
        """The numbers from 0 up to the tensor's rank."""
        return self.op("Range", self.constant(0), self.op("Rank", tensor), self.constant(1))

    def lazy(self, op: Operation) -> Operation:
        """Have `op` run only if the branch of a `case` that alone uses this node is taken."""
        branch = self.survey.branches.get(self.node.name)
        if branch is not None:
            self.progress.lazy.setdefault(branch, []).append(op)
        return op
