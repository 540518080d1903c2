"""Removing the branches that a constant predicate never takes."""

from __future__ import annotations

from collections.abc import Iterable
from functools import partial

import numpy as np

from tensorgraph.graph import Function, Graph, Operation, Tensor
from tensorgraph.graph.call_graph import is_call, redirect_calls
from tensorgraph.graph.lookup import Names
from tensorgraph.graph.op_types import BRANCHES, MERGES, NEXT_ITERATIONS
from tensorgraph.graph.traversal import called_functions, is_loop_header, reachable
from tensorgraph.rewrite.calls import call_kind
from tensorgraph.rewrite.control_dependence import ControlDependence
from tensorgraph.rewrite.edits import add_constant, become, forward, reconnect
from tensorgraph.rewrite.pass_manager import Report, Subject
from tensorgraph.rewrite.registry import transform
from tensorgraph.rewrite.rewriter import Rewriter
from tensorgraph.rewrite.specialization import Specializer
from tensorgraph.transforms.inliner import inline_calls
from tensorgraph.transforms.subgraph import Inputs, simplify
from tensorgraph.values.attrs import Attr, FunctionRef


@transform
def remove_dead_branches(
    graph: Subject, outputs: Names | None = None, inputs: Inputs = (), *, report: Report = None
) -> Subject:
    """Resolve each `Switch`, `Merge`, `If` and `Case` whose predicate is a constant.

    Bind a flag such as `is_training` with `implant_constants` first.
    """
    return simplify(graph, outputs, inputs, report, *BRANCH_PASSES)


def pass_flags_in(rewriter: Rewriter) -> None:
    """Specialize the functions of a call, a branch or a loop for the constant flags that it has."""
    calls = {op: _flags(op, rewriter.dependence) for op in rewriter.ops if is_call(op)}
    specializer = Specializer()
    for op, flags in calls.items():
        names = {}
        for function in called_functions(op) if flags else ():
            skipped = len(op.inputs) - len(function.inputs)
            own = {i - skipped: flag for i, flag in flags.items() if i >= skipped >= 0}
            new = specializer.get(function, tuple(own.items()), partial(_bind_flags, own))
            if new is not function:
                names[function.name] = new.name
        if names:
            redirect_calls(op, names)
            rewriter.count("Flags passed into functions")


def _flags(op: Operation, dependence: ControlDependence) -> dict[int, bool]:
    """The constant booleans among the inputs. Of a loop, those that are still so at its end."""
    found = {}
    for index, tensor in enumerate(op.inputs):
        if tensor.dtype.is_bool and not dependence.follows_effect(tensor.op):
            flag = (op.output(index) if call_kind(op) == "While" else tensor).fact.constant
            if flag is not None and not flag.ndim:
                found[index] = bool(flag)
    return found


def _bind_flags(flags: dict[int, bool], function: Function) -> bool:
    """Put constants in place of these arguments. False if the function ignores them."""
    ops = set(function.operations)
    used = [
        (t, flags[i])
        for i, t in enumerate(function.inputs)
        if i in flags and ops & {*t.consumers()}
    ]
    for argument, flag in used:
        value = add_constant(function.graph, flag, f"{argument.op.name}/value")
        function.graph.rewire(argument, value, keep=function.exits)
    return bool(used)


def choose_functions(rewriter: Rewriter) -> None:
    """An `If` or a `Case` becomes the body of the branch that it takes."""
    dependence = rewriter.dependence
    taken = {op: branch for op in rewriter.find(*BRANCHES) if (branch := _taken_function(op))}
    for op, branch in taken.items():
        values = op.resolved.values
        attrs = {"f": branch, **{k: Attr.of(values[k], "list(type)") for k in ("Tin", "Tout")}}
        call = "StatefulPartitionedCall" if dependence.effects.any(op) else "PartitionedCall"
        # Also an argument that only another branch used may come after an effect.
        dropped = [op.inputs[0], *(t for t in op.inputs if dependence.follows_effect(t.op))]
        controls = [*op.control_inputs, *dependence.control_inputs_for(dropped)]
        become(op, call, op.inputs[1:], attrs, controls)
    inline_calls(rewriter.graph, taken, dependence.effects)
    rewriter.count("Branches resolved", len(taken))


def _taken_function(op: Operation) -> FunctionRef | None:
    choice, values = op.inputs[0].fact.constant, op.resolved.values
    if choice is None or choice.ndim:
        return None
    if call_kind(op) == "If":
        branches, index = (values["then_branch"], values["else_branch"]), int(not choice.item())
    else:
        branches, index = values["branches"], int(choice) if choice.dtype.kind == "i" else -1
    branch: FunctionRef = branches[index if 0 <= index < len(branches) else -1]
    return branch


def resolve_switches(rewriter: Rewriter) -> None:
    """A `Merge` loses its dead inputs, and then a `Switch` with no use for its dead side goes."""
    manager, body = rewriter.manager, rewriter.graph
    switches = rewriter.find("Switch", "RefSwitch")
    taken = {op: side for op in switches if (side := _taken_side(op)) is not None}
    if not taken:
        return
    dead = _Dead(rewriter.dependence, taken)
    if manager.keeps_every_end:
        manager.preserved -= dead.ops
    for op in rewriter.ops:
        if op.type in MERGES and op not in dead.ops and any(map(dead.has, op.inputs)):
            rewriter.count("Merges resolved", _narrow_merge(rewriter, op, dead))
    manager.prune(body)
    live = [op for op in taken if op in body and op not in dead.ops and op not in manager.preserved]
    gone = [op for op in live if not op.output(1 - taken[op]).consumers()]
    _remove_switches(body, rewriter.dependence, gone)
    rewriter.count("Branches resolved", len(gone))


BRANCH_PASSES = (choose_functions, resolve_switches, pass_flags_in)


def _taken_side(op: Operation) -> int | None:
    predicate = op.inputs[1].fact.constant
    is_known = predicate is not None and not predicate.ndim and op.inputs[1].op.type != "LoopCond"
    return int(bool(predicate)) if is_known else None


class _Dead:
    """What never runs, when these switches always take these sides."""

    def __init__(self, dependence: ControlDependence, taken: dict[Operation, int]) -> None:
        self._dependence, self._taken = dependence, taken
        self._effects: dict[Operation, list[Operation]] = {}
        self.ops: set[Operation] = set()
        for op in dependence.order:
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
        found = reachable(filter(self._dependence.follows_effect, [end]), self._steps_back)
        self._effects[end] = [op for op in found if op not in self.ops]
        return self._effects[end]

    def _steps_back(self, op: Operation) -> Iterable[Operation]:
        if op in self._effects:
            return self._effects[op]
        return filter(self._dependence.follows_effect, op.dependencies() if op in self.ops else ())


def _narrow_merge(rewriter: Rewriter, op: Operation, dead: _Dead) -> bool:
    dependence = rewriter.dependence
    if op.control_inputs or is_loop_header(op):
        return False
    tensors = [tensor for tensor in op.inputs if not dead.has(tensor)]
    effects = [other for t in op.inputs if dead.has(t) for other in dead.effects_before(t.op)]
    needs_index = rewriter.needs_outputs_from(op, 1)
    if len(tensors) > 1 or op.type != "Merge":
        if needs_index or effects:
            return False
        op.graph.update(op, inputs=tensors, attrs=op.attrs.updated({"N": len(tensors)}))
        return True
    if not all(dependence.runs_with(other, op) for other in effects):
        return False
    if needs_index:
        index = np.int32(op.inputs.index(tensors[0]))
        tensors.append(
            add_constant(
                op.graph, index, f"{op.name}/index", dependence.control_inputs_for(tensors)
            )
        )
    forward(op, tensors, effects)
    return True


def _remove_switches(body: Graph, dependence: ControlDependence, switches: list[Operation]) -> None:
    gone = set(switches)
    for op in body:
        reconnect(op, [t.op.output() if t.op in gone else t for t in op.inputs], op.control_inputs)
    # In topological order, so that a predicate's own `Switch` goes before it is a control input.
    for op in switches:
        identity = "RefIdentity" if op.type == "RefSwitch" else "Identity"
        controls = [*op.control_inputs, *dependence.control_inputs_for(op.inputs[1:])]
        become(op, identity, op.inputs[:1], {"T": op.output().dtype}, controls)
