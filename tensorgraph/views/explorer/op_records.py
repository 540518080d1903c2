"""The explorer's record of each operation: its edges, attrs, costs, values and findings."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from functools import cache
from typing import TypeAlias

import numpy as np

from tensorgraph.analysis import unwrap_graph
from tensorgraph.analysis.costs import Cost, costs_by_op, op_flops, parameter_count
from tensorgraph.drawing import labels
from tensorgraph.drawing.formula import to_math
from tensorgraph.drawing.scope_tree import path_of
from tensorgraph.errors import Error
from tensorgraph.graph import Function, Graph, Operation, Tensor
from tensorgraph.graph.call_graph import callee
from tensorgraph.graph.op_types import VARIABLE_OPS
from tensorgraph.graph.operation import constant_value
from tensorgraph.graph.traversal import ancestors, called_functions
from tensorgraph.layout.text import printable, shortened
from tensorgraph.model.model import Model
from tensorgraph.ops.state.variables import stored
from tensorgraph.values.arrays import Array
from tensorgraph.views.explorer.statistics import summarize
from tensorgraph.views.layers.network import output_tensors
from tensorgraph.views.layers.scopes import enclosing_scopes
from tensorgraph.views.probes import initializers

Record: TypeAlias = dict[str, object]
Remark: TypeAlias = tuple[str, str]
"""A kind, such as `fault` or `added`, and a text."""

_CONTROL = -1  # In place of an output's number.
_FORMULA_DEPTH = 3
_LONGEST_FORMULA = 400
_LONGEST_SCOPE = 20


def compact(**fields: object) -> Record:
    """A record without its empty fields. Numbers stay, as 0 is also a position in a table."""
    return {key: value for key, value in fields.items() if value or type(value) is int}


class OpTable:
    """Numbers operations, of the graph and of the layers' copy of it, and describes them."""

    def __init__(
        self,
        subject: Graph | Model,
        values: Mapping[Tensor, Array],
        remarks: Mapping[str, list[Remark]],
    ) -> None:
        self._variables = subject.variables if isinstance(subject, Model) else {}
        self._remarks = remarks
        self._values: dict[Operation, list[tuple[str, Record]]] = defaultdict(list)
        for tensor, array in values.items():
            label = f":{tensor.value_index} " * (len(tensor.op.outputs) > 1)
            summary = summarize(array)
            self._values[tensor.op].append((label + labels.type_text(tensor, array.shape), summary))
        self._numbers: dict[Operation, int] = {}
        self._costs: dict[Operation, Cost] = {}
        self._counted: set[Graph] = set()
        self._summaries: dict[str, Record] = {}
        self._with_callees = cache(op_flops)
        self._called = cache(called_functions)
        self.functions: dict[Function, int] = {}
        self.profile: dict[Operation, float] = {}
        self._graph = graph = unwrap_graph(subject)
        # In a TF2 model, each signature calls a network of its own.
        is_traced = isinstance(subject, Model) and subject.signatures and graph.functions
        self.count_costs(graph, output_tensors(subject, None) if is_traced else None)

    def number(self, op: Operation) -> int:
        """Its position among the records."""
        return self._numbers.setdefault(op, len(self._numbers))

    def count_costs(self, graph: Graph, outputs: list[Tensor] | None = None) -> None:
        """Find each operation's cost for the outputs: by default, all but initial values."""
        if graph not in self._counted:
            self._counted.add(graph)
            once = ancestors(initializers(graph))
            outputs = outputs or [t for op in graph if op not in once for t in op.outputs]
            self._costs |= costs_by_op(graph, outputs)

    def totals(self, ops: Collection[Operation]) -> Record:
        """The costs of these operations, with those of the functions that they run."""
        costs = [self._costs[op] for op in ops if op in self._costs]
        flops = sum(cost.flops for cost in costs)
        if callers := list(filter(self._called, ops)):
            inside = {op.graph.function for op in ops}
            flops += sum(
                self._with_callees(c) for c in callers if inside.isdisjoint(self._called(c))
            )
        parameters = sum(cost.parameters for cost in costs)
        return compact(flops=flops or None, parameters=parameters or None, profile=self.heat(ops))

    def heat(self, ops: Iterable[Operation]) -> float:
        """Their sum in the profile."""
        return float(sum(self.profile.get(op, 0) for op in ops)) if self.profile else 0.0

    def records(self) -> list[Record]:
        """One for each operation that has a number."""
        return list(map(self._record, list(self._numbers)))

    def _record(self, op: Operation) -> Record:
        function, name = op.graph.function, path_of(op)
        inputs = [(self._numbers[tensor.op], tensor.value_index) for tensor in op.inputs]
        inputs += [(self._numbers[other], _CONTROL) for other in op.control_inputs]
        is_argument = function is not None and op.type == "_Arg" and function.is_boundary(op)
        formula = to_math(op.output(), _FORMULA_DEPTH) if op.inputs and op.outputs else ""
        return self.totals([op]) | compact(
            name=printable(name),
            kind=printable(op.type) or "missing",
            inputs=inputs,
            outputs=list(map(labels.type_text, op.outputs)),
            attrs=list(labels.attr_texts(op).items()),
            device=printable(op.device),
            formula=shortened(_relative(formula, op), _LONGEST_FORMULA),
            function=function and self._function_number(function),
            position=function.inputs.index(op.output()) if function and is_argument else None,
            calls=list(map(self._function_number, self._called(op))),
            isPlainCall=bool(self._called(op) and callee(op)),
            stored=self._stored(op),
            storedType=_stored_type(op),
            values=self._values.get(op),
            remarks=self._remarks.get(name) or self._remarks.get(self._source_path(op)),
        )

    def _source_path(self, op: Operation) -> str:
        """For an op that was inlined, the path that it has in the file."""
        function, functions = op.graph.function, self._graph.functions
        body = (
            functions[function.name].graph
            if function and function.name in functions
            else self._graph
        )
        name = op.name
        while name not in body:
            calls = (body[scope] for scope in enclosing_scopes(name) if scope in body)
            if (call := next(filter(callee, calls), None)) is None:
                return path_of(op)
            body, name = self._called(call)[0].graph, name.removeprefix(f"{call.name}/")
        return path_of(body[name])

    def _function_number(self, function: Function) -> int:
        return self.functions.setdefault(function, len(self.functions))

    def _stored(self, op: Operation) -> Record | None:
        """A summary of a constant's or a variable's value."""
        try:
            if value := constant_value(op):
                return summarize(value.array(), is_weight=parameter_count(op) > 1)
            if op.type in VARIABLE_OPS and op.name in self._variables and not op.graph.function:
                if op.name not in self._summaries:
                    array = np.asarray(self._variables[op.name])
                    self._summaries[op.name] = summarize(array, is_weight=array.size > 1)
                return self._summaries[op.name]
        except Error as error:
            return {"text": printable(f"The value cannot be read. {error}")}
        return None


def _relative(formula: str, op: Operation) -> str:
    """With `…/` for the long scopes that the names in it share with the op."""
    scope = op.name
    while len(scope := scope.rpartition("/")[0]) > _LONGEST_SCOPE:
        formula = formula.replace(f"{scope}/", "…/")
    return formula


def _stored_type(op: Operation) -> str:
    """For weights, what they hold: a variable's output is only a handle."""
    if not parameter_count(op):
        return ""
    fact = stored(op.output().fact)
    return f"{fact.dtype.name}[{','.join(map(str, fact.shape or ()))}]"
