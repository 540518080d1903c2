"""Removing the branches that a constant predicate never takes."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np

from tensorgraph.graph import Function, Graph, Operation, Tensor
from tensorgraph.graph.call_graph import is_call, redirect_calls
from tensorgraph.graph.gc_pause import collector_paused
from tensorgraph.graph.op_types import MERGES, NEXT_ITERATIONS
from tensorgraph.graph.traversal import called_functions, reachable
from tensorgraph.rewrite.calls import call_kind
from tensorgraph.rewrite.control_dependence import Flow
from tensorgraph.rewrite.edits import Inputs, Names, Report, add_constant, forward, replace
from tensorgraph.rewrite.pass_manager import Job, reconnect
from tensorgraph.transforms.inliner import inline_calls
from tensorgraph.values.attrs import Attr, FunctionRef


@collector_paused()
def remove_dead_branches(
    graph: Graph, outputs: Names | None = None, inputs: Inputs = (), *, report: Report = None
) -> Graph:
    """Resolve each `Switch`, `Merge`, `If` and `Case` whose predicate is a constant.

    Bind a flag such as `is_training` with `implant_constants` first.
    """
    job = Job(graph, outputs, inputs)
    job.settle(lambda: job.run([choose_functions, resolve_switches, pass_flags_in]))
    return job.finish(report)


def pass_flags_in(job: Job, body: Graph, flow: Flow) -> None:
    """Where a call, a branch or a loop is given a constant flag, it gets functions that hold it."""
    calls = {op: _flags(op, flow) for op in flow.order if is_call(op)}
    for op, flags in calls.items():
        names = {}
        for function in called_functions(op) if flags else ():
            skipped = len(op.inputs) - len(function.inputs)
            own = tuple((i - skipped, flag) for i, flag in flags.items() if i >= skipped >= 0)
            if (function, own) not in job.bound_functions:
                job.bound_functions[function, own] = _bound(function, dict(own))
            if twin := job.bound_functions[function, own]:
                names[function.name] = twin.name
        if names:
            redirect_calls(op, names)
            job.changes["Flags passed into functions"] += 1


def _flags(op: Operation, flow: Flow) -> dict[int, bool]:
    """The constant booleans among the inputs. Of a loop, those that are still so at its end."""
    found = {}
    for index, tensor in enumerate(op.inputs):
        if tensor.dtype.is_bool and not flow.is_late(tensor.op):
            flag = (op.output(index) if call_kind(op) == "While" else tensor).fact.constant
            if flag is not None and not flag.ndim:
                found[index] = bool(flag)
    return found


def _bound(function: Function, flags: dict[int, bool]) -> Function | None:
    """A new twin with constants in place of these arguments, unless the function ignores them."""
    arguments, library = function.inputs, function.graph.functions
    if {arguments[i] for i in flags}.isdisjoint(t for op in function.operations for t in op.inputs):
        return None
    twin = function.copy(library.unique_name(function.name))
    constants = {
        argument: add_constant(twin.graph, flags[index], f"{argument.op.name}/value")
        for index, argument in enumerate(twin.inputs)
        if index in flags
    }
    for op in twin.operations:
        reconnect(op, [constants.get(tensor, tensor) for tensor in op.inputs], op.control_inputs)
    return library.add(twin)


def choose_functions(job: Job, body: Graph, flow: Flow) -> None:
    """An `If` or a `Case` becomes the body of the branch that it takes."""
    taken = {op: branch for op in flow.order if (branch := _taken_function(op))}
    for op, branch in taken.items():
        values = op.resolved.values
        attrs = {"f": branch, **{k: Attr.of(values[k], "list(type)") for k in ("Tin", "Tout")}}
        call = "StatefulPartitionedCall" if flow.effects.any(op) else "PartitionedCall"
        # Also an argument that only another branch used may come after an effect.
        awaited = [op.inputs[0], *(tensor for tensor in op.inputs if flow.is_late(tensor.op))]
        replace(op, call, op.inputs[1:], attrs, [*op.control_inputs, *flow.waits(awaited)])
    inline_calls(body, taken, flow.effects)
    job.changes["Branches resolved"] += len(taken)


def _taken_function(op: Operation) -> FunctionRef | None:
    kind, values = call_kind(op), op.resolved.values
    if kind not in ("If", "Case") or not op.inputs or not {"Tin", "Tout"} <= values.keys():
        return None
    choice = op.inputs[0].fact.constant
    if choice is None or choice.ndim:
        return None
    try:
        if kind == "If":
            branch = values["then_branch" if choice.item() else "else_branch"]
        else:
            branch = values["branches"][choice if 0 <= choice < len(values["branches"]) else -1]
    except (LookupError, TypeError, ValueError):
        return None
    return branch if isinstance(branch, FunctionRef) else None


def resolve_switches(job: Job, body: Graph, flow: Flow) -> None:
    """A `Merge` loses its dead inputs, and then a `Switch` with no use for its dead side goes."""
    taken = {op: side for op in flow.order if (side := _taken_side(op)) is not None}
    if not taken:
        return
    dead = _Dead(flow, taken)
    if not job.has_named_outputs:
        job.kept -= dead.ops
    for op in flow.order:
        if op.type in MERGES and op not in dead.ops and any(map(dead.has, op.inputs)):
            job.changes["Merges resolved"] += _narrow_merge(job, flow, op, dead)
    job.prune(body)
    used = {tensor for op in body for tensor in op.inputs}
    gone = [
        op
        for op, side in taken.items()
        if op in body
        and op not in dead.ops
        and op not in job.kept
        and op.output(1 - side) not in used
    ]
    _remove_switches(body, flow, gone)
    job.changes["Branches resolved"] += len(gone)


def _taken_side(op: Operation) -> int | None:
    if op.type not in ("Switch", "RefSwitch") or len(op.inputs) != 2:
        return None
    predicate = op.inputs[1].fact.constant
    is_known = predicate is not None and not predicate.ndim and op.inputs[1].op.type != "LoopCond"
    return int(bool(predicate)) if is_known else None


class _Dead:
    """What never runs, when these switches always take these sides."""

    def __init__(self, flow: Flow, taken: dict[Operation, int]) -> None:
        self._flow, self._taken = flow, taken
        self._effects: dict[Operation, list[Operation]] = {}
        self.ops: set[Operation] = set()
        for op in flow.order:
            if op.type in MERGES:
                if all(self.has(t) for t in op.inputs if t.op.type not in NEXT_ITERATIONS):
                    self.ops.add(op)
            elif op.type != "ControlTrigger" and (
                any(map(self.has, op.inputs)) or not self.ops.isdisjoint(op.control_inputs)
            ):
                self.ops.add(op)

    def has(self, tensor: Tensor) -> bool:
        side = tensor.value_index
        return tensor.op in self.ops or self._taken.get(tensor.op, side) != side

    def effects_before(self, end: Operation) -> list[Operation]:
        """What runs on the way into a dead branch, and so must go on running without it."""
        found = reachable(filter(self._flow.is_late, [end]), self._steps_back)
        self._effects[end] = [op for op in found if op not in self.ops]
        return self._effects[end]

    def _steps_back(self, op: Operation) -> Iterable[Operation]:
        if op in self._effects:
            return self._effects[op]
        return filter(self._flow.is_late, op.dependencies() if op in self.ops else ())


def _narrow_merge(job: Job, flow: Flow, op: Operation, dead: _Dead) -> bool:
    if op.control_inputs or any(t.op.type in NEXT_ITERATIONS for t in op.inputs):
        return False
    tensors = [tensor for tensor in op.inputs if not dead.has(tensor)]
    effects = [other for t in op.inputs if dead.has(t) for other in dead.effects_before(t.op)]
    needs_index = job.needs_later_output(op, flow)
    if len(tensors) > 1 or op.type != "Merge":
        if needs_index or effects:
            return False
        op.graph.update(op, inputs=tensors, attrs=op.attrs.updated({"N": len(tensors)}))
        return True
    if not all(flow.runs_with(other, op) for other in effects):
        return False
    if needs_index:
        index = np.int32(op.inputs.index(tensors[0]))
        tensors.append(add_constant(op.graph, index, f"{op.name}/index", flow.waits(tensors)))
    forward(op, tensors, effects)
    return True


def _remove_switches(body: Graph, flow: Flow, switches: list[Operation]) -> None:
    gone = set(switches)
    for op in body:
        reconnect(op, [t.op.output() if t.op in gone else t for t in op.inputs], op.control_inputs)
    # In topological order, so that a predicate's own `Switch` is gone before it is waited for.
    for op in switches:
        identity = "RefIdentity" if op.type == "RefSwitch" else "Identity"
        waits = [*op.control_inputs, *flow.waits(op.inputs[1:])]
        replace(op, identity, op.inputs[:1], {"T": op.output().dtype}, waits)
