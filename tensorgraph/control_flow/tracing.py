"""Tracing: building a function's body by running Python code, which may capture outer tensors."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager

from tensorgraph.builder import build_op
from tensorgraph.builder.scopes import control_dependencies, graph_of
from tensorgraph.control_flow.auto_control_deps import put_in_program_order
from tensorgraph.errors import DTypeError, GraphError
from tensorgraph.graph import Function, Graph, Operation, Tensor
from tensorgraph.graph.context import current, using
from tensorgraph.graph.effects import Effects
from tensorgraph.graph.op_types import CALL_OPS, REQUIRED_INPUTS
from tensorgraph.graph.traversal import ancestors, called_functions
from tensorgraph.values.facts import Fact
from tensorgraph.values.nest import Nest

# Asks the runtime to turn a branch or loop into dataflow, so that its parts can overlap.
LOWERED = {"_lower_using_switch_merge": True}


class CallSite:
    """One call, branch or loop under construction, all of whose functions take the same operands.

    Each outer tensor that one of them captures becomes a further operand.
    """

    def __init__(self) -> None:
        self.graph = graph_of(())
        self.context = current.get()._replace(graph=self.graph)
        self.operands: list[Tensor] = []
        self.facts: list[Fact] = []
        """For each operand, what the functions may assume of their argument."""
        self.captured: dict[Tensor, int] = {}
        self.control_inputs: dict[Operation, None] = {}
        self.is_stateful = False
        self.kept: list[int] = []
        """The positions of the operands that the finished functions take."""

    def add_operand(self, tensor: Tensor, fact: Fact) -> int:
        """Append an operand, and return its position."""
        self.operands.append(tensor)
        self.facts.append(fact)
        return len(self.operands) - 1

    def finish(
        self, traces: Sequence[Trace], *, loop_body: Trace | None = None, keep: Iterable[int] = ()
    ) -> list[Function]:
        """Complete the functions, and add them to the library.

        `loop_body` returns each operand that it has no other result for.
        `keep` has the positions of captured operands that stay even if nothing needs them.
        """
        effects, used = Effects(), set(keep)
        for trace in traces:
            used |= trace.finalize(effects)
        unused = sorted(set(self.captured.values()) - used, reverse=True)
        for trace in traces:
            arguments = [trace.argument(index) for index in range(len(self.operands))]
            results = dict(enumerate(arguments)) if trace is loop_body else {}
            for index in unused:
                trace.function.remove_input(index)
                results.pop(index, None)
            for result in (results | trace.results).values():
                trace.function.add_output(result)
            is_stateful = bool(effects.of.within(trace.function))
            trace.function.set_stateful(is_stateful)
            self.is_stateful |= is_stateful
            trace.close()
        self.kept = sorted(set(range(len(self.operands))).difference(unused))
        return [self.graph.functions.adopt(trace.function) for trace in traces]

    def inputs(self) -> list[Tensor]:
        """The operands of the finished functions."""
        return [self.operands[index] for index in self.kept]

    def build(self, op_type: str, *inputs: object, name: str, **attrs: object) -> Operation:
        """Build the op that runs the functions, with the control inputs that they captured."""
        with control_dependencies(self.control_inputs):
            op = build_op(op_type, *inputs, name=name, **attrs)
        for function in called_functions(op) if op_type not in CALL_OPS else ():
            function.is_finished_block = True
        return op


class Trace:
    """One function of a `CallSite`."""

    def __init__(self, site: CallSite, name: str) -> None:
        self.site = site
        self.function = site.graph.functions.create(name)
        self.function.capture, self.function.capture_control = self, self.capture_control
        self.function.graph.seed = site.graph.seed
        self.results: dict[int, Tensor] = {}
        """By position."""
        self.targets: list[Operation] = []
        """What each call runs besides its effects, even if no result needs it."""
        self.origins: dict[Tensor, Tensor] = {}
        self._arguments: list[Tensor] = []

    def building(self) -> AbstractContextManager[None]:
        """A `with` block whose operations go to the body."""
        outer = self.site.context
        return using(
            outer._replace(graph=self.function.graph, control_inputs=(), colocated_with=())
        )

    def argument(self, index: int) -> Tensor:
        """The body's argument for an operand."""
        site = self.site
        for position in range(len(self._arguments), index + 1):
            operand = site.operands[position]
            argument = self.function.add_input(site.facts[position], operand.op.name)
            if site.captured.get(operand) == position:
                self.origins[argument] = operand
            self._arguments.append(argument)
        return self._arguments[index]

    def __call__(self, tensor: Tensor) -> Tensor:
        """Capture a tensor of an enclosing graph as an argument. One of the body stays as it is."""
        if tensor.graph is self.function.graph:
            return tensor
        site, tensor = self.site, origin(tensor)
        if tensor not in site.captured:
            self._check_visible(tensor)
            site.captured[tensor] = site.add_operand(tensor, tensor.fact)
        return self.argument(site.captured[tensor])

    def capture_control(self, op: Operation) -> Operation:
        """The control input to use in the body for an operation, which may be outside it."""
        body = self.function.graph
        if op.graph is body:
            return op
        self._check_visible(op)
        self.site.control_inputs[op] = None
        return body.add("NoOp")

    def _check_visible(self, item: Tensor | Operation) -> None:
        if is_visible(item, self.site.graph):
            return
        if item.graph.function is None:
            raise GraphError(
                f"{item.name!r} belongs to another graph than the function, branch or loop that "
                "uses it. Build both inside one `with graph.as_default():` block."
            )
        raise GraphError(
            f"{item.name!r} was made inside {item.graph.function}, and cannot be used outside it. "
            "Return it from the function, branch or loop body."
        )

    def finalize(self, effects: Effects) -> set[int]:
        """Remove what is not needed, and order the effects. Returns the arguments still used."""
        function = self.function
        roots = [op for op in function.operations if effects.must_run(op)] + self.targets
        used = self.prune(roots)
        for op in function.operations:
            if op.type in REQUIRED_INPUTS:
                raise GraphError(
                    f"The placeholder {op.name!r} is inside a function, branch or loop, where it "
                    "cannot be fed. Make it outside; the body can still use it."
                )
        last = put_in_program_order(function.operations, effects)
        if any(op.type == "Switch" for op in function.operations):
            # A read in an untaken v1 branch is dead, and as a control output would kill the call.
            last = [op for op in last if effects.must_run(op)]
        function.set_control_outputs([*last, *self.targets])
        return used

    def prune(self, roots: Iterable[Operation] = ()) -> set[int]:
        """Remove all that neither results nor `roots` need. Returns the arguments still used."""
        needed = ancestors([*(tensor.op for tensor in self.results.values()), *roots])
        self.function.graph.remove([op for op in self.function.operations if op not in needed])
        return {index for index, tensor in enumerate(self._arguments) if tensor.op in needed}

    def close(self) -> None:
        """End the capturing."""
        self.function.capture = self.function.capture_control = None


def _trace_of(graph: Graph) -> Trace | None:
    capture = None if graph.function is None else graph.function.capture
    return capture if isinstance(capture, Trace) else None


def is_being_traced(graph: Graph) -> bool:
    """Whether this is a body to which Python code is still adding."""
    return _trace_of(graph) is not None


def origin(tensor: Tensor) -> Tensor:
    """The outer tensor behind a captured one; any other is its own origin."""
    if tensor.op.type != "_Arg":
        return tensor
    trace = _trace_of(tensor.graph)
    return tensor if trace is None else trace.origins.get(tensor, tensor)


def is_visible(item: Tensor | Operation, graph: Graph) -> bool:
    """Whether this is in `graph`, or in one around it while its body is being built."""
    while graph is not item.graph:
        trace = _trace_of(graph)
        if trace is None:
            return False
        graph = trace.site.graph
    return True


def check_callable(value: Callable[..., Nest] | None, role: str) -> Callable[..., Nest]:
    """Refuse a tensor where the function that builds it is wanted."""
    if not callable(value):
        raise DTypeError(
            f"`{role}` must be a function, but is {value!r}. Put `lambda:` before an expression, "
            "so that its operations are built inside the branch or loop."
        )
    return value
