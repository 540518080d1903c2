"""Rewriting each `Reshape` whose target has a batch size baked in."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np

from tensorgraph.graph import Function, Graph, Operation, Tensor
from tensorgraph.graph.call_graph import Search, is_call, redirect_calls
from tensorgraph.graph.effects import Effects
from tensorgraph.graph.traversal import called_functions, is_back_edge, needed_functions
from tensorgraph.rewrite.calls import call_kind
from tensorgraph.rewrite.control_dependence import ControlDependence
from tensorgraph.rewrite.edits import add_constant, free_name, remove_functions
from tensorgraph.rewrite.specialization import Specializer
from tensorgraph.transforms.batch_layout import BatchLayout
from tensorgraph.transforms.names import rename_functions
from tensorgraph.values import dtypes
from tensorgraph.values.dims import Size
from tensorgraph.values.facts import Fact, TensorType
from tensorgraph.values.shapes import Shape
from tensorgraph.values.tensor_shape import TensorShape


def free_reshapes(graph: Graph, batches: Mapping[str, Size]) -> tuple[int, list[str]]:
    """In place: rewrite the reshapes that take these symbols for these numbers.

    Returns how many there were, and the names of those where that was a guess.
    """
    rebatcher = _Rebatcher(batches)
    rebatcher.run(graph)
    rebatcher.restore_names(graph)
    return rebatcher.count, list(rebatcher.guessed)


class _Rebatcher:
    """Goes forward, so that each fact is inferred after the edits that it rests on.

    A function is specialized for each way in which it is called.
    """

    def __init__(self, batches: Mapping[str, Size]) -> None:
        self.count = 0
        self.guessed: dict[str, None] = {}
        self._layout = BatchLayout(batches)
        self._effects = Effects()
        self._has_reshape = Search(lambda op: op.type == "Reshape", False)
        self._specializer = Specializer()

    def run(self, body: Graph) -> bool:
        """Rewrite one graph or body, and tell whether that changed it."""
        dependence, is_changed = ControlDependence(body, self._effects), False
        targets: dict[Operation, None] = {}
        with _opened_loops(dependence.order) as heads:
            for op in dependence.order:
                if op in heads:
                    self._enter_loop(op, heads[op])
                elif op.type == "Reshape" and len(op.inputs) == 2:
                    if (target := self._freed_target(dependence, op)) is not None:
                        targets[op.inputs[1].op] = None
                        body.set_input(op, 1, target)
                elif is_call(op) and self._has_reshape(op):
                    is_changed |= self._redirect(op)
                self._layout.follow(op)
        body.remove(op for op in targets if op.type == "Const" and not op.users())
        return is_changed or bool(targets)

    def restore_names(self, graph: Graph) -> None:
        """Where no call of a function is left, its first specialization takes its place."""
        needed = {function.name for function in needed_functions(graph)}
        originals = self._specializer.originals.items()
        firsts = {function.name: name for name, function in reversed(originals)}
        names = {first: name for name, first in firsts.items() if name not in needed}
        gradients = graph.functions.gradients
        remove_functions(graph, set(names.values()))
        rename_functions(graph, names)
        if gradients:
            graph.functions.set_gradients(gradients)

    def _enter_loop(self, head: Operation, widened: Shape) -> None:
        """Until the loop is closed again, a placeholder stands for what comes back."""
        first = head.inputs[0].fact
        attrs = {"dtype": first.dtype, "shape": TensorShape.of_sizes(self._lasting(first, widened))}
        head.graph.update(
            head, inputs=[*head.inputs, head.graph.add("Placeholder", (), attrs).output()]
        )

    def _lasting(self, first: Fact, widened: Shape) -> Shape:
        """The shape of a loop variable, where a baked reshape hides that the batch size lasts."""
        if first.shape is None or not self._layout.axes(first.shape):
            return widened
        others = widened if len(widened or ()) == len(first.shape) else None
        return tuple(
            size if self._layout.is_batch(size) else others and others[axis]  # type: ignore[misc]
            for axis, size in enumerate(first.shape)
        )

    def _redirect(self, call: Operation) -> bool:
        tensor_types = []
        for index, tensor in enumerate(call.inputs):
            fact, is_loop = tensor.fact, call_kind(call) == "While"
            shape = self._lasting(fact, call.output(index).fact.shape) if is_loop else fact.shape
            tensor_types.append(TensorType(fact.dtype, shape).restricted(self._layout.symbols))
        names = {}
        for function in called_functions(call):
            arguments = tuple(tensor_types[len(tensor_types) - len(function.inputs) :])
            if any(self._layout.axes(each.shape) for each in arguments):
                edit = partial(self._run_on_function, arguments)
                if (new := self._specializer.get(function, arguments, edit)) is not function:
                    names[function.name] = new.name
        redirect_calls(call, names)
        return bool(names)

    def _run_on_function(self, given: tuple[TensorType, ...], function: Function) -> bool:
        shaped = {
            index: tensor_type
            for index, (tensor_type, argument) in enumerate(zip(given, function.inputs))
            if tensor_type.dtype is argument.dtype and tensor_type.dtype.is_numpy_compatible
        }
        for index, tensor_type in shaped.items():
            function.set_input(index, tensor_type.fact())
        is_changed = self.run(function.graph)
        for index, tensor_type in shaped.items():
            function.set_input(index, Fact(tensor_type.dtype))
        return is_changed

    def _freed_target(self, dependence: ControlDependence, op: Operation) -> Tensor | None:
        data, target = op.inputs
        axes, entries = self._layout.axes(data.fact.shape), target.fact.entries()
        if not axes or entries is None or entries.ndim != 1 or not entries.size:
            return None
        axis, stated, before = axes[0], list(entries), self._layout.former(data)
        if any(map(self._layout.is_batch, stated)):
            return None
        rest = math.prod(size for size in stated if size != -1)
        after = [math.prod(before) // (rest or 1) if size == -1 else size for size in stated]
        places = self._layout.places(data, after, stated.index(-1) if -1 in stated else None)
        if not places or stated[place := places[0]] == -1:
            return None
        # A -1 would also take up a change in another size, where the reshape ought to fail.
        is_known = all(isinstance(size, int) for size in before)
        if is_known and math.prod(before) != math.prod(after):
            return None
        after[place] = -1
        is_constant = all(isinstance(size, int) for size in after)
        is_whole = stated[place] == before[axis]
        if not (is_constant or is_whole):
            return None
        self.count += 1
        if len(places) > 1:
            self.guessed[op.name] = None
        controls = dependence.control_inputs_for(
            [data] * dependence.is_in_loop(op) + [target] * dependence.follows_effect(target.op)
        )
        if is_whole and not (is_known and is_constant):
            return _with_size_of(op, axis, place, controls)
        sizes = np.array(after, target.dtype.numpy)
        return add_constant(op.graph, sizes, f"{op.name}/sizes", controls)


@contextmanager
def _opened_loops(ops: list[Operation]) -> Iterator[Mapping[Operation, Shape]]:
    """A block in which v1 loops have no back edges, so that an edit clears no facts before it.

    It gives the head of each loop variable, with the shape that it has in every iteration.
    """
    inputs = {op: op.inputs for op in ops if any(is_back_edge(t.op, op) for t in op.inputs)}
    entries = {op: [t for t in inputs[op] if not is_back_edge(t.op, op)] for op in inputs}
    heads = {op: op.output().fact.shape for op in inputs if entries[op]}
    for op in heads:
        op.graph.update(op, inputs=entries[op])
    yield heads
    for op in heads:
        placeholders = [tensor.op for tensor in op.inputs[len(entries[op]) :]]
        op.graph.update(op, inputs=inputs[op])
        op.graph.remove(placeholders)


def _with_size_of(op: Operation, axis: int, place: int, controls: list[Operation]) -> Tensor:
    """The target shape, with a size of the input in one place. There can be only one -1."""
    graph, (data, target) = op.graph, op.inputs

    def add(op_type: str, inputs: list[Tensor], **attrs: Any) -> Tensor:
        name = free_name(graph, f"{op.name}/{op_type}")
        return graph.add(op_type, inputs, attrs, name=name).output()

    shape = add("Shape", [data], T=data.dtype, out_type=target.dtype)
    index = add_constant(graph, np.array([axis], np.int32), f"{op.name}/axis", controls)
    size = add("Gather", [shape, index], Tparams=target.dtype, Tindices=dtypes.int32)
    spot = add_constant(graph, np.array([[place]], np.int32), f"{op.name}/place", controls)
    return add("TensorScatterUpdate", [target, spot, size], T=target.dtype, Tindices=dtypes.int32)
