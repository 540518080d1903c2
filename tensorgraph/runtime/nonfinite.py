"""Finding the first operation that yields NaN or infinity.

The session is sent a twin of what the run needs, functions included, that shares its variables.
There each float passes a check before anything uses it, so the check that fails is at the source.
"""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from tensorgraph.errors import InvalidArgumentError
from tensorgraph.graph import Graph, Operation, Tensor
from tensorgraph.graph.call_graph import redirect_calls
from tensorgraph.graph.op_types import LOOP_PARTS, SWITCHES
from tensorgraph.graph.traversal import needed_functions
from tensorgraph.runtime.feeds import MissingFeedError
from tensorgraph.runtime.fetches import as_fetch, as_tensor
from tensorgraph.runtime.functions import add_twins
from tensorgraph.runtime.graph_sync import required
from tensorgraph.runtime.runner import Runner
from tensorgraph.values import dtypes

_CHECKABLE = frozenset({dtypes.float16, dtypes.bfloat16, dtypes.float32, dtypes.float64})
# These only hand on what was checked before; and `Empty` yields memory that means nothing yet.
_UNCHECKED = LOOP_PARTS | SWITCHES | {"_Arg", "Empty"}


class NonFinite(NamedTuple):
    """The tensor in which NaN or infinity first appeared. It may be in a function's body."""

    tensor: Tensor
    has_nan: bool
    has_infinity: bool

    def __str__(self) -> str:
        op, function = self.tensor.op, self.tensor.graph.function
        what = " and ".join(["NaN"] * self.has_nan + ["infinity"] * self.has_infinity)
        place = f" in the function {function.name!r}" if function else ""
        sources = ", ".join(repr(tensor.name) for tensor in op.inputs)
        return f"{op.type} {self.tensor.name!r}{place} yields {what}{sources and ' from '}{sources}"


class CheckedRun:
    """The twin for one choice of fetches and feed keys."""

    def __init__(
        self, runner: Runner, fetches: Iterable[Any], keys: Iterable[Any], allow_infinity: bool
    ) -> None:
        original = runner.graph
        wanted = [as_fetch(original, fetch) for fetch in fetches]
        fed = [as_tensor(original, key, "feed") for key in keys]
        # This checks the run as it stands, so that errors name the user's operations.
        self._original = runner.plan(original, wanted, fed)
        self._mark = f"checked_{os.urandom(6).hex()}"
        self._allow_infinity = allow_infinity
        self._suspects: list[Tensor] = []

        graph = original.copy()
        ops = required([item.op if isinstance(item, Tensor) else item for item in wanted])
        names = add_twins(graph, needed_functions(ops), f"_{self._mark}")
        for name, twin_name in names.items():
            self._check_body(original.functions[name].graph, graph.functions[twin_name].graph)

        shared = required(op for op in ops if _is_state(op))
        twins = {op: graph[op.name] if op in shared else self._add_twin(graph, op) for op in ops}
        checked: dict[Tensor, Tensor] = {}

        def after_check(tensor: Tensor) -> Tensor:
            if tensor not in checked:
                checked[tensor] = self._check(tensor, twins[tensor.op].output(tensor.value_index))
            return checked[tensor]

        def finished(op: Operation) -> Operation:
            # Its other outputs may be dead or mean nothing, unless something takes them.
            return after_check(op.output()).op if op.outputs else twins[op]

        for op, twin in twins.items():
            if op not in shared:
                control = map(finished, op.control_inputs)
                graph.update(twin, inputs=map(after_check, op.inputs), control_inputs=control)
                redirect_calls(twin, names)
        targets = [after_check(x) if isinstance(x, Tensor) else finished(x) for x in wanted]
        inputs = [(twins.get(t.op) or graph[t.op.name]).output(t.value_index) for t in fed]
        self._plan = runner.plan(graph, targets, inputs)

    def _add_twin(self, graph: Graph, op: Operation) -> Operation:
        return graph.add(op.type, (), op.attrs, name=f"{self._mark}/{op.name}", device=op.device)

    def _check_body(self, original: Graph, twin: Graph) -> None:
        checked: dict[Tensor, Tensor] = {}
        for op in twin:
            for tensor in op.inputs:
                if tensor not in checked:
                    suspect = original[tensor.op.name].output(tensor.value_index)
                    checked[tensor] = self._check(suspect, tensor)
            if any(checked[tensor] is not tensor for tensor in op.inputs):
                twin.update(op, inputs=[checked[tensor] for tensor in op.inputs])

    def _check(self, suspect: Tensor, tensor: Tensor) -> Tensor:
        """`tensor`, once it has been found finite. A failure names `suspect`."""
        dtype = suspect.dtype
        if dtype.real_dtype not in _CHECKABLE or suspect.op.type in _UNCHECKED or suspect.is_ref:
            return tensor
        graph, real, label = tensor.graph, dtype.real_dtype, f"{self._mark}_{len(self._suspects)}"
        self._suspects.append(suspect)

        def add(op_type: str, inputs: Sequence[Tensor], **attrs: Any) -> Tensor:
            name = f"{label}/{op_type}"
            attrs = {"T": real, **attrs}
            return graph.add(op_type, inputs, attrs, name=name, device=tensor.device).output()

        probe = tensor
        if dtype.is_complex:
            parts = [add(part, [tensor], T=dtype, Tout=real) for part in ("Real", "Imag")]
            probe = add("Pack", parts, N=2)
        if self._allow_infinity:
            probe = add("SelectV2", [add("IsNan", [probe]), probe, add("ZerosLike", [probe])])
        check = add("CheckNumerics", [probe], message=label)
        passed = add("Identity", [tensor], T=dtype)
        graph.update(passed.op, control_inputs=[check.op])
        return passed

    def run(self, runner: Runner, values: Iterable[Any]) -> NonFinite | None:
        try:
            runner.run(self._plan, self._original.feeds.arrays(values))
        except MissingFeedError:
            raise MissingFeedError.of(self._original.unfed(), {}) from None
        except InvalidArgumentError as error:
            found = re.search(rf"{self._mark}_(\d+) : Tensor had (.*) values", str(error))
            if found is None:
                raise InvalidArgumentError(str(error).replace(f"{self._mark}/", "")) from None
            return NonFinite(self._suspects[int(found[1])], "NaN" in found[2], "Inf" in found[2])
        return None


def _is_state(op: Operation) -> bool:
    """Whether `op` is a variable, a table, a queue or the like, of which a twin would be empty."""
    return not op.inputs and any(t.dtype is dtypes.resource or t.is_ref for t in op.outputs)
