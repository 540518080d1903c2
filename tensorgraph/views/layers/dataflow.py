"""Which tensors carry a network's data, as against weights, shapes and flags."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from tensorgraph.analysis.lineage import IGNORE_VALUES
from tensorgraph.graph import Operation, Tensor
from tensorgraph.graph.op_types import ENTERS, SWITCHES
from tensorgraph.graph.traversal import reachable
from tensorgraph.registry.traits import traits

# Their results do not depend on the values of their inputs.
READ_NO_VALUES = IGNORE_VALUES | {"TensorListLength", "TensorArraySizeV3"}
# To the reader of a diagram, these give their first input as it is.
_TRANSPARENT = ENTERS.union(
    """Cast EnsureShape CheckNumerics Print PlaceholderWithDefault RefIdentity QuantizeV2 Dequantize
    Requantize FakeQuantWithMinMaxVars FakeQuantWithMinMaxArgs QuantizeAndDequantizeV2
    QuantizeAndDequantizeV4 QuantizedReshape""".split()
)


def passed_input(tensor: Tensor) -> Tensor | None:
    """The input that `tensor` stands for, if its op is only plumbing."""
    op = tensor.op
    if traits(op.type).passes_input:
        index = tensor.value_index
    elif op.type in _TRANSPARENT or op.type in SWITCHES:
        index = 0
    else:
        return None
    return op.inputs[index] if index < len(op.inputs) else None


def _is_range(tensor: Tensor) -> bool:
    """Whether this is the least or the greatest value of a quantized tensor."""
    op_type = tensor.op.type
    return op_type == "RequantizationRange" or (tensor.value_index > 0 and "uantize" in op_type)


class Dataflow:
    """The data that flows from some sources through some operations, which come inputs first.

    Its `nodes` are the sources and the operations that compute data. Plumbing is no node.
    """

    def __init__(
        self, ops: Sequence[Operation], sources: Iterable[Tensor], results: Iterable[Tensor]
    ) -> None:
        self.ops = ops
        self.sources = dict.fromkeys(sources)
        self.source_ops = {tensor.op for tensor in self.sources}
        users: defaultdict[Tensor, list[Operation]] = defaultdict(list)
        for op in ops:
            for tensor in op.inputs if op.type not in READ_NO_VALUES else ():
                users[tensor].append(op)
        outputs: defaultdict[Operation, list[Tensor]] = defaultdict(list)
        for tensor in dict.fromkeys([*(op.output() for op in ops), *users]):
            outputs[tensor.op].append(tensor)

        def computed_from(tensor: Tensor) -> list[Tensor]:
            every = [result for op in users[tensor] for result in outputs[op]]
            return [t for t in every if passed_input(t) in (None, tensor) and not _is_range(t)]

        varying = reachable(self.sources, computed_from)

        def taken_by(tensor: Tensor) -> list[Tensor]:
            passed = passed_input(tensor)
            inputs = (
                ()
                if tensor in self.sources
                else [passed]
                if passed is not None
                else tensor.op.inputs
            )
            return [each for each in inputs if each in varying]

        # What only leads to a shape is no data either.
        self.data = reachable(filter(varying.__contains__, results), taken_by)
        self._origins: dict[Tensor, Tensor] = {}
        computed = {t.op for t in self.data if t in self.sources or passed_input(t) is None}
        self.inputs: Mapping[Operation, list[Tensor]] = {
            op: [] if op in self.source_ops else self.data_behind(op.inputs)
            for op in ops
            if op in computed
        }
        """For each node, inputs first: the data that it takes, behind any plumbing."""
        self.depths: dict[Operation, int] = {}
        for op, inputs in self.inputs.items():
            self.depths[op] = 1 + max((self.depths.get(t.op, 0) for t in inputs), default=0)

    def origin(self, tensor: Tensor) -> Tensor:
        """The tensor behind any plumbing."""
        chain: dict[Tensor, None] = {}
        while tensor not in self._origins and tensor not in self.sources and tensor not in chain:
            if (before := passed_input(tensor)) is None:
                break
            chain[tensor], tensor = None, before
        found = self._origins.get(tensor, tensor)
        self._origins.update(dict.fromkeys(chain, found))
        return found

    def data_behind(self, tensors: Iterable[Tensor]) -> list[Tensor]:
        """The origins of those that are data."""
        return [self.origin(tensor) for tensor in tensors if tensor in self.data]
