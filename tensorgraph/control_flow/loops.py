"""`while_loop`, and the `Loop` that it shares with `map_fn`, `scan` and gradients."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext

from tensorgraph.builder import build, convert_to_tensor
from tensorgraph.builder.scopes import graph_of, op_scope
from tensorgraph.control_flow import structures
from tensorgraph.control_flow.conditionals import as_predicate, static_shape
from tensorgraph.control_flow.retracing import drop_replaced, scope_name_rewinder
from tensorgraph.control_flow.tensor_array import TensorArray
from tensorgraph.control_flow.tracing import LOWERED, CallSite, Trace, check_callable
from tensorgraph.errors import DTypeError, GraphError, ShapeError
from tensorgraph.graph import Tensor, TensorInput
from tensorgraph.graph.context import using
from tensorgraph.ops.basics import constant
from tensorgraph.ops.control.list_handles import Contents
from tensorgraph.ops.rules.cotangents import carries_gradient
from tensorgraph.values import dtypes, shapes
from tensorgraph.values.facts import TensorType
from tensorgraph.values.nest import Nest, ordered_keys
from tensorgraph.values.tensor_shape import TensorShape
from tensorgraph.variables.variable_scope import AUTO_REUSE, get_variable_scope, variable_scope

_PARALLEL_ITERATIONS = 10


class Loop:
    """A `While` under construction. Its variables may be added while the body is traced."""

    def __init__(self, name: str = "while") -> None:
        self.site = CallSite()
        self.cond, self.body = Trace(self.site, f"{name}_cond"), Trace(self.site, f"{name}_body")

    def outside(self) -> AbstractContextManager[None]:
        """A `with` block whose operations go before the loop."""
        return using(self.site.context)

    def carry(self, initial: Tensor, tensor_type: TensorType | None = None) -> int:
        """Add a variable of this tensor type, or of its initial one. Returns its position."""
        return self.site.add_operand(initial, (tensor_type or _initial_type(initial)).fact())

    def count_up_to(self, limit: Tensor) -> Tensor:
        """Stop after `limit` iterations, if not before. Returns the body's count so far."""
        with self.outside():
            position = self.carry(constant(0, limit.dtype, name="count"))
        with self.body.building():
            self.body.results[position] = self.body.argument(position) + 1
        with self.cond.building():
            continues = self.cond.argument(position) < limit
            self.cond.results[0] = (
                self.cond.results[0] & continues if self.cond.results else continues
            )
        return self.body.argument(position)

    def finish_user_loop(self, name: str, parallel_iterations: int | None) -> dict[int, Tensor]:
        """`finish` for a user's loop. All that it captures has a gradient, as in TensorFlow."""
        if parallel_iterations is None:
            parallel_iterations = _PARALLEL_ITERATIONS
        if not isinstance(parallel_iterations, int) or parallel_iterations < 1:
            raise GraphError(
                f"`parallel_iterations` must be a positive int, but is {parallel_iterations!r}."
            )
        keep = [index for tensor, index in self.site.captured.items() if carries_gradient(tensor)]
        return self.finish(name, parallel_iterations, keep)

    def finish(
        self, name: str, parallel_iterations: int = _PARALLEL_ITERATIONS, keep: Iterable[int] = ()
    ) -> dict[int, Tensor]:
        """Build the op. Returns the last value of each variable, by position."""
        site = self.site
        cond, body = site.finish([self.cond, self.body], loop_body=self.body, keep=keep)
        op = site.build(
            "While" if site.is_stateful else "StatelessWhile",
            site.inputs(),
            name=name,
            cond=cond,
            body=body,
            output_shapes=[static_shape(site.facts[index].shape) for index in site.kept],
            parallel_iterations=parallel_iterations,
            **LOWERED,
        )
        return dict(zip(site.kept, op.outputs))


def _initial_type(initial: Tensor) -> TensorType:
    tensor_type = structures.generalized(initial.fact.tensor_type())
    if initial.dtype is not dtypes.variant:
        return tensor_type
    # A list may grow, and only its declared shape is sure to hold of what the loop will store.
    declared = Contents.of(initial.fact).declared
    if declared.dtype is dtypes.unknown:
        return TensorType(initial.dtype, tensor_type.shape)
    held = Contents.of(tensor_type.fact())
    return Contents(None, held.declared, held.stored or held.declared).fact().tensor_type()


def _widened(assumed: TensorType, result: Tensor) -> TensorType:
    found = result.fact.tensor_type()
    if assumed.handle is None:
        found = found._replace(handle=None)
    return structures.generalized(assumed.join(found))


def trace_to_fixed_point(
    trace: Callable[[Loop, list[int]], None],
    initial: Sequence[Tensor],
    invariants: Sequence[TensorShape | None],
) -> tuple[Loop, list[int]]:
    """Trace a loop, widening the tensor type of each variable until the body preserves it.

    `trace` is given the loop and the positions of these variables, and sets their results.
    """
    types = [
        _initial_type(tensor) if shape is None else _initial_type(tensor)._replace(shape=shape.dims)
        for tensor, shape in zip(initial, invariants)
    ]
    library = graph_of(()).functions
    made = library.graph._made_variables
    count, first = len(library), len(made)
    sharing: AbstractContextManager[object] = nullcontext()
    rewind_scope_names = scope_name_rewinder()
    while True:
        loop = Loop()
        positions = list(map(loop.carry, initial, types))
        latest = len(made)
        with sharing:
            trace(loop, positions)
        drop_replaced(made[first:latest], made[latest:], loop.site)
        results = [loop.body.results[position] for position in positions]
        for index, (result, shape) in enumerate(zip(results, invariants)):
            _check_variable(index, initial[index], result, shape)
        widened = list(map(_widened, types, results))
        if widened == types:
            return loop, positions
        types = widened
        loop.cond.close()
        loop.body.close()
        for name in list(library)[count:]:
            library.remove(name)
        # What the body made with `get_variable`, it gets again.
        rewind_scope_names()
        sharing = variable_scope(get_variable_scope(), reuse=AUTO_REUSE, auxiliary_name_scope=False)


def _check_variable(index: int, first: Tensor, later: Tensor, shape: TensorShape | None) -> None:
    if first.dtype is not later.dtype:
        raise DTypeError(
            f"Loop variable {index} starts as {first!r}, but the body returns {later!r} for it. "
            "Convert one with `tg.cast`."
        )
    for tensor in (first, later):
        if shape is not None and not shapes.compatible(tensor.fact.shape, shape.dims):
            raise ShapeError(f"{tensor!r} does not fit {shape}, the invariant of variable {index}.")


def while_loop(
    cond: Callable[..., Nest],
    body: Callable[..., Nest],
    loop_vars: Nest,
    shape_invariants: Nest = None,
    parallel_iterations: int = 10,
    back_prop: bool = True,
    swap_memory: bool = False,
    name: str | None = None,
    maximum_iterations: TensorInput | None = None,
    return_same_structure: bool = False,
) -> Nest:
    """Replace `loop_vars` with `body(*loop_vars)` for as long as `cond(*loop_vars)` is true.

    Args:
        loop_vars: A list of tensors, `TensorArray`s, or nested lists, tuples and dicts of them.
        shape_invariants: In the same structure, the shape that each keeps. Where a variable turns
            out to keep less than that, or than its first shape, the functions are called again.
        parallel_iterations: How many iterations the runtime may overlap.
        back_prop: Whether gradients flow through the loop.
        swap_memory: Has no effect; it is here for ported programs.
        maximum_iterations: Stop after so many, whatever `cond` says.
        return_same_structure: Do not unpack a list of one variable.
    """
    check_callable(cond, "cond")
    check_callable(body, "body")
    variables = loop_vars if isinstance(loop_vars, list | tuple) else [loop_vars]
    first = structures.leaves(variables)
    if not first:
        raise GraphError("`loop_vars` must have at least one tensor.")
    with op_scope(name, "while", structures.with_flows(first), maximum_iterations) as scope:
        initial = [structures.as_tensor(leaf) for leaf in first]
        limit = None if maximum_iterations is None else _iteration_limit(maximum_iterations)

        def trace(loop: Loop, positions: list[int]) -> None:
            with loop.cond.building():
                truth = cond(*structures.pack(variables, map(loop.cond.argument, positions)))
                loop.cond.results[0] = loop.cond(as_predicate(truth, "The result of `cond`"))
            with loop.body.building():
                returned = body(*structures.pack(variables, map(loop.body.argument, positions)))
            for position, start, leaf in zip(positions, initial, _matched(returned, variables)):
                loop.body.results[position] = structures.as_result(loop.body, leaf, start.dtype)
            if limit is not None:
                loop.count_up_to(limit)

        loop, positions = trace_to_fixed_point(
            trace, initial, _invariants(variables, shape_invariants)
        )
        last = loop.finish_user_loop(scope, parallel_iterations)
        results = structures.pack(variables, [loop_output(last[p], back_prop) for p in positions])
    is_single = len(variables) == 1 and not (return_same_structure and variables is loop_vars)
    return results[0] if is_single else results


def loop_output(output: Tensor, back_prop: bool) -> Tensor:
    """An output of a loop, as users get it. Fetching the op's own would compute all the others."""
    return build("Identity" if back_prop else "StopGradient", output)


def _iteration_limit(value: TensorInput) -> Tensor:
    limit = convert_to_tensor(value, name="maximum_iterations")
    if not limit.dtype.is_integer or limit.shape.rank:
        raise DTypeError(f"`maximum_iterations` must be a single integer, but is {limit!r}.")
    return limit


def _matched(returned: Nest, variables: Sequence[Nest]) -> list[Nest]:
    wanted = structures.structure_of(variables)
    if wanted not in (structures.structure_of(returned), structures.structure_of([returned])):
        raise GraphError(
            f"The loop's body must return the structure of `loop_vars`, "
            f"{structures.describe(variables)}, but returns {structures.describe(returned)}."
        )
    return structures.leaves(returned)


def _invariants(variable: Nest, stated: Nest) -> list[TensorShape | None]:
    """One for each leaf. A shape may itself be a list, so the variables' structure leads."""
    if stated is None or variable is None or isinstance(variable, TensorArray):
        return [None] * len(structures.leaves(variable))
    if isinstance(variable, Mapping) and isinstance(stated, Mapping):
        keys = ordered_keys(variable)
        variable, stated = [variable[key] for key in keys], [stated.get(key) for key in keys]
    if not isinstance(variable, list | tuple | Mapping):
        return [TensorShape(stated)]
    if len(variable) == 1 and isinstance(stated, TensorShape):
        stated = [stated]
    if not isinstance(stated, list | tuple) or len(stated) != len(variable):
        raise GraphError(
            f"`shape_invariants` must have the structure of `loop_vars`, but has {stated!r} for "
            f"{structures.describe(variable)}."
        )
    return [shape for pair in zip(variable, stated) for shape in _invariants(*pair)]
