"""Finding the first operation that yields NaN or infinity.

The session is sent a clone of what the run needs, functions included, that shares its variables.
There each float passes a check before anything uses it, so the check that fails is at the source.
"""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from tensorgraph.errors import GraphError, InvalidArgumentError
from tensorgraph.graph import Graph, Operation, Tensor
from tensorgraph.graph.call_graph import clone_functions, redirect_calls
from tensorgraph.graph.clone import clone, copy_into
from tensorgraph.graph.op_types import LOOP_PARTS, SWITCHES
from tensorgraph.graph.traversal import needed_functions
from tensorgraph.runtime.feed_rewrite import feed_variables
from tensorgraph.runtime.feeds import MissingFeedError
from tensorgraph.runtime.fetches import as_fetch, as_tensor
from tensorgraph.runtime.graph_sync import required
from tensorgraph.runtime.runner import Runner
from tensorgraph.values import dtypes

_CHECKABLE = frozenset({dtypes.float16, dtypes.bfloat16, dtypes.float32, dtypes.float64})
# These only forward what was checked before; and `Empty` yields uninitialized memory.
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
    """The instrumented clone for one choice of fetches and feed keys."""

    def __init__(
        self,
        runner: Runner,
        fetches: Iterable[object],
        keys: Iterable[object],
        allow_infinity: bool,
    ) -> None:
        original = runner.graph
        wanted = [as_fetch(original, fetch) for fetch in fetches]
        fed = [as_tensor(original, key, "feed") for key in keys]
        # This checks the run as it stands, so that errors name the user's operations.
        self._original = runner.plan(original, wanted, fed)
        if feed_variables(original, wanted, fed):
            raise GraphError("Cannot feed a variable here. Set it, with `variable.load(value)`.")
        self._mark = f"checked_{os.urandom(6).hex()}"
        self._allow_infinity = allow_infinity
        self._watched: list[Tensor] = []

        graph = Graph()
        clones = copy_into(graph, original)
        ops = required([item.op if isinstance(item, Tensor) else item for item in wanted])
        names = clone_functions(needed_functions(ops), graph.functions, f"_{self._mark}")
        for old, new in names.items():
            self._check_body(original.functions[old].graph, graph.functions[new].graph)

        shared = required(op for op in ops if _is_state(op))
        unshared = [op for op in ops if op not in shared]
        clone(unshared, graph, clones, name=lambda op: f"{self._mark}/{op.name}")
        checked: dict[Tensor, Tensor] = {}

        def after_check(tensor: Tensor) -> Tensor:
            if tensor not in checked:
                checked[tensor] = self._check(tensor, clones[tensor])
            return checked[tensor]

        def finished(op: Operation) -> Operation:
            # Its other outputs may be dead or mean nothing, unless something takes them.
            return after_check(op.output()).op if op.outputs else clones[op]

        for op in unshared:
            inputs, control = map(after_check, op.inputs), map(finished, op.control_inputs)
            graph.update(clones[op], inputs=inputs, control_inputs=control)
            redirect_calls(clones[op], names)
        targets = [after_check(x) if isinstance(x, Tensor) else finished(x) for x in wanted]
        self._plan = runner.plan(graph, targets, [clones[tensor] for tensor in fed])

    def _check_body(self, original: Graph, body: Graph) -> None:
        checked: dict[Tensor, Tensor] = {}
        for op in body:
            for tensor in op.inputs:
                if tensor not in checked:
                    watched = original[tensor.op.name].output(tensor.value_index)
                    checked[tensor] = self._check(watched, tensor)
            if any(checked[tensor] is not tensor for tensor in op.inputs):
                body.update(op, inputs=[checked[tensor] for tensor in op.inputs])

    def _check(self, watched: Tensor, tensor: Tensor) -> Tensor:
        """`tensor`, once it has been found finite. A failure names `watched`."""
        dtype = watched.dtype
        if dtype.real_dtype not in _CHECKABLE or watched.op.type in _UNCHECKED or watched.is_ref:
            return tensor
        graph, real, label = tensor.graph, dtype.real_dtype, f"{self._mark}_{len(self._watched)}"
        self._watched.append(watched)

        def add(op_type: str, inputs: Sequence[Tensor], **attrs: object) -> Tensor:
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

    def run(self, runner: Runner, values: Iterable[object]) -> NonFinite | None:
        try:
            runner.run(self._plan, self._original.feeds.arrays(values))
        except MissingFeedError:
            raise MissingFeedError.of(self._original.unfed(), {}) from None
        except InvalidArgumentError as error:
            found = re.search(rf"{self._mark}_(\d+) : Tensor had (.*) values", str(error))
            if found is None:
                raise InvalidArgumentError(str(error).replace(f"{self._mark}/", "")) from None
            return NonFinite(self._watched[int(found[1])], "NaN" in found[2], "Inf" in found[2])
        return None


def _is_state(op: Operation) -> bool:
    """Whether `op` is a variable, a table, a queue or the like, of which a clone would be empty."""
    return not op.inputs and any(t.dtype is dtypes.resource or t.is_ref for t in op.outputs)
