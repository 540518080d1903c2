"""`cond`, `case` and `switch_case`."""

from __future__ import annotations

from collections import OrderedDict
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import reduce

from tensorgraph.builder import build, build_op, convert_to_tensor
from tensorgraph.builder.scopes import control_dependencies, op_scope
from tensorgraph.control_flow import structures
from tensorgraph.control_flow.tracing import LOWERED, CallSite, Trace, check_callable
from tensorgraph.errors import DTypeError, GraphError, ShapeError
from tensorgraph.graph import Tensor, TensorInput, TensorLike
from tensorgraph.values import dtypes, shapes
from tensorgraph.values.nest import Nest
from tensorgraph.values.shapes import Shape
from tensorgraph.values.tensor_shape import TensorShape

Branch = Callable[[], Nest]


def cond(
    pred: TensorInput,
    true_fn: Branch | None = None,
    false_fn: Branch | None = None,
    strict: bool = False,
    name: str | None = None,
) -> Nest:
    """What `true_fn` returns if `pred` is true in a run, and else what `false_fn` returns.

    Each function is called once, now. Only the operations that it builds are conditional. Both
    must return the same structure and dtypes; without `strict`, a list of one is unpacked.
    """
    branches = {
        "cond_true": check_callable(true_fn, "true_fn"),
        "cond_false": check_callable(false_fn, "false_fn"),
    }
    with op_scope(name, "cond", pred) as scope:
        return _trace_branches(as_predicate(pred, "`pred`"), branches, strict, scope)


def case(
    pred_fn_pairs: Iterable[tuple[TensorInput, Branch]] | Mapping[Tensor, Branch],
    default: Branch | None = None,
    exclusive: bool = False,
    strict: bool = False,
    name: str = "case",
) -> Nest:
    """What the function of the first true predicate returns, as in `cond`.

    If none is true, `default` is chosen, or without one the last function. With `exclusive`, a
    run fails if several are true. A plain dict's pairs are taken in the order of their names.
    """
    pairs = _pairs(pred_fn_pairs)
    functions = [check_callable(branch, "pred_fn_pairs") for _, branch in pairs]
    functions += [] if default is None else [check_callable(default, "default")]
    with op_scope(name, "case", [pred for pred, _ in pairs]) as scope:
        truths = build("Pack", [as_predicate(pred, "Each predicate") for pred, _ in pairs])
        checks = []
        if exclusive:
            count = build("Sum", build("Cast", truths, DstT=dtypes.int32), 0)
            message = f"More than one predicate of the exclusive {scope[:-1]!r} is true:"
            checks.append(build_op("Assert", count <= 1, [message, truths], summarize=len(pairs)))
        with control_dependencies(checks):
            positions = build("SelectV2", truths, list(range(len(pairs))), len(functions) - 1)
        branches = {f"case_{index}": branch for index, branch in enumerate(functions)}
        return _trace_branches(build("Min", positions, 0), branches, strict, scope)


def switch_case(
    branch_index: TensorInput,
    branch_fns: Mapping[int, Branch] | Sequence[Branch | tuple[int, Branch]],
    default: Branch | None = None,
    name: str = "switch_case",
) -> Nest:
    """What the function of this index returns. Out of range, `default` or else the last one."""
    items = branch_fns.items() if isinstance(branch_fns, Mapping) else branch_fns
    by_index = dict(item if isinstance(item, tuple) else (i, item) for i, item in enumerate(items))
    if not by_index or sorted(by_index) != list(range(len(branch_fns))):
        raise GraphError(f"The branches must be numbered from 0 on, but are {sorted(by_index)}.")
    functions = [by_index[index] for index in sorted(by_index)] + [default] * (default is not None)
    branches = {f"branch_{i}": check_callable(f, "branch_fns") for i, f in enumerate(functions)}
    with op_scope(name, "switch_case", branch_index) as scope:
        return _trace_branches(convert_to_tensor(branch_index, dtypes.int32), branches, True, scope)


def _pairs(given: object) -> list[tuple[TensorInput, Branch]]:
    if isinstance(given, Mapping):
        is_ordered = isinstance(given, OrderedDict)
        by_name = sorted(given.items(), key=lambda pair: getattr(pair[0], "name", ""))
        given = list(given.items()) if is_ordered else by_name
    pairs = list(given) if isinstance(given, Iterable) else []
    if not pairs or not all(isinstance(pair, list | tuple) and len(pair) == 2 for pair in pairs):
        raise GraphError("`case` takes a list of one or more pairs of a predicate and a function.")
    return pairs


def as_predicate(value: object, role: str) -> Tensor:
    """A scalar bool, from a tensor with one element."""
    tensor = convert_to_tensor(value)
    if tensor.dtype is not dtypes.bool_:
        raise DTypeError(f"{role} must be a bool, but is {tensor!r}. Compare it with something.")
    if tensor.shape.rank == 0:
        return tensor
    if any(isinstance(size, int) and size != 1 for size in tensor.fact.shape or ()):
        raise ShapeError(
            f"{role} must be a single bool, but is {tensor!r}. Reduce it with `tg.reduce_all` or "
            "`tg.reduce_any`, or choose by element with `tg.where`."
        )
    return build("Reshape", tensor, convert_to_tensor([], dtypes.int32))


def _trace_branches(
    selector: Tensor, branches: Mapping[str, Branch], strict: bool, scope: str
) -> Nest:
    site = CallSite()
    traces, returned = [Trace(site, name) for name in branches], []
    for trace, branch in zip(traces, branches.values()):
        with trace.building():
            value = branch()
        is_single = isinstance(value, list | tuple) and len(value) == 1 and not strict
        returned.append(value[0] if is_single else value)
        if structures.structure_of(returned[-1]) != structures.structure_of(returned[0]):
            first, last = structures.describe(returned[0]), structures.describe(returned[-1])
            raise GraphError(
                f"The branches of {scope[:-1]!r} must return the same structure, but one returns "
                f"{first} and another {last}."
            )
    for index, column in enumerate(zip(*map(structures.leaves, returned))):
        dtype = next((leaf.dtype for leaf in column if isinstance(leaf, TensorLike)), None)
        for trace, leaf in zip(traces, column):
            result = trace.results[index] = structures.as_result(trace, leaf, dtype)
            dtype = traces[0].results[index].dtype
            if result.dtype is not dtype:
                raise DTypeError(
                    f"The branches of {scope[:-1]!r} must return the same dtypes, but result "
                    f"{index} is {dtype} in one and {result.dtype} in another. Use `tg.cast`."
                )
    return structures.pack(returned[0], build_branches(selector, traces, scope))


def build_branches(selector: Tensor, traces: Sequence[Trace], name: str) -> list[Tensor]:
    """An `If` on a bool or a `Case` on an index, from traces whose results match."""
    site = traces[0].site
    columns = list(zip(*(trace.results.values() for trace in traces)))
    functions = site.finish(traces)
    attrs: dict[str, object] = {
        "Tout": [column[0].dtype for column in columns],
        "output_shapes": [
            static_shape(reduce(shapes.join, [tensor.fact.shape for tensor in column]))
            for column in columns
        ],
        **LOWERED,
    }
    if selector.dtype is dtypes.bool_:
        kind, attrs["then_branch"], attrs["else_branch"] = "If", *functions
    else:
        kind, attrs["branches"] = "Case", functions
    op_type = kind if site.is_stateful else f"Stateless{kind}"
    op = site.build(op_type, selector, site.inputs(), name=name, **attrs)
    # Fetching an output of the op itself would make the runtime compute all of the others.
    return [build("Identity", output) for output in op.outputs]


def static_shape(shape: Shape) -> TensorShape:
    """The numbers in a shape, for `output_shapes`."""
    return TensorShape(shape and [size if isinstance(size, int) else None for size in shape])
