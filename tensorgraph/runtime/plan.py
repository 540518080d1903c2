"""What is computed once for all runs that have the same fetches and feed keys."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import Any

from tensorgraph.errors import DTypeError
from tensorgraph.graph import Graph, Operation, Tensor
from tensorgraph.graph.call_graph import is_call
from tensorgraph.graph.effects import Effect, Effects
from tensorgraph.graph.op_types import LOOPS, NEXT_ITERATIONS, REQUIRED_INPUTS
from tensorgraph.graph.traversal import ancestors, needed_functions
from tensorgraph.runtime.abort_guards import refuse_aborts
from tensorgraph.runtime.feeds import Feeds
from tensorgraph.runtime.fusion import add_consumers
from tensorgraph.runtime.graph_sync import GraphSync, required
from tensorgraph.runtime.native import Request
from tensorgraph.values import dtypes
from tensorgraph.values.arrays import Array

_LOOPS = NEXT_ITERATIONS | LOOPS | {"For", "XlaWhile"}
# These only change a variable or a random stream, and so never block.
_UPDATES = ("Assign", "Apply", "ResourceApply", "ResourceSparseApply", "ResourceScatter", "Random")


class Plan:
    """How to run these fetches and feeds. Making a plan sends the session what it lacks."""

    def __init__(
        self, graph: Graph, sync: GraphSync, wanted: Sequence[Tensor | Operation], feeds: Feeds
    ) -> None:
        self.feeds = feeds
        # After `rewrite_feeds`, `feeds` is replaced by the user's, whose names errors should give.
        self._fed = feeds.tensors
        fed = {tensor: index for index, tensor in enumerate(self._fed)}
        unique = dict.fromkeys(wanted)
        outputs = [item for item in unique if isinstance(item, Tensor) and item not in fed]
        targets = [item for item in unique if isinstance(item, Operation)]
        for tensor in outputs:
            if tensor.dtype in (dtypes.resource, dtypes.variant):
                raise DTypeError(
                    f"Cannot fetch {tensor.name!r}: a {tensor.dtype} has no value outside the "
                    "session. Fetch what an op reads from it."
                )
        self._roots = [*(tensor.op for tensor in outputs), *targets]
        ops = required(self._roots)
        inner = [op for function in needed_functions(ops) for op in function.operations]
        refuse_aborts([*ops, *inner])
        sync.send(graph, ops)

        used = [tensor for tensor in fed if tensor.op in ops]
        self.used = None if len(used) == len(fed) else [fed[tensor] for tensor in used]
        """Which of the feeds the run needs, or None for all."""
        self._echoed = [fed[item] for item in unique if isinstance(item, Tensor) and item in fed]
        order = [*outputs, *(self._fed[index] for index in self._echoed), *targets]
        position = {item: index for index, item in enumerate(order)}
        self._positions = [position[item] for item in wanted]
        self.is_in_order = wanted == outputs
        """Whether the library's outputs are just the fetches."""
        self._nones = [None] * len(targets)

        effects = Effects()
        impure = {op.type for op in (*ops, *inner) if not _only_reads(op, effects)}
        self.may_block = not all(op_type.startswith(_UPDATES) for op_type in impure)
        """Whether a run may block or loop for ever, however quick the last one was."""
        self.has_effects = bool(impure)
        self.is_empty = not ops
        self.afterwards: tuple[list[int], Plan] | None = None
        """The positions of the variables that are read once the run is over, and how."""
        self.is_quick = False
        """Whether the last run was too short to gain from the thread pool."""
        self._request = partial(
            Request,
            {tensor.name: tensor.dtype for tensor in used},
            [tensor.name for tensor in outputs],
            may_borrow=not impure,
        )
        self._targets = [op.name for op in targets]
        self._fusible: list[Tensor | Operation] = [*used, *outputs, *targets]
        self.request = self._request(self._targets)

    def prevent_fusion(self, sync: GraphSync) -> None:
        """From now on, keep the library from fusing away what this run names."""
        if added := add_consumers(sync, self._fusible):
            self.request = self._request([*self._targets, *added])
        self._fusible = []

    def unfed(self) -> list[Tensor]:
        """The placeholders that the run depends on, and is not fed."""
        needed = ancestors(self._roots, self._fed)
        found = [op.output() for op in needed if op.type in REQUIRED_INPUTS]
        return sorted(set(found) - set(self._fed), key=lambda tensor: tensor.name)

    def results(self, outputs: list[Any], arrays: Sequence[Array]) -> list[Any]:
        """One value for each fetch."""
        values = outputs + [arrays[index].copy()[()] for index in self._echoed] + self._nones
        return [values[position] for position in self._positions]


def _only_reads(op: Operation, effects: Effects) -> bool:
    """Whether `op` cannot block or loop, and neither keeps nor writes its inputs."""
    # The functions that an op calls are judged on their own.
    return op.type not in _LOOPS and (is_call(op) or effects.of(op) in Effect.READ)
