"""`map_fn` and `scan`: loops over the first axis of tensors."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from tensorgraph.builder import build, convert_to_tensor
from tensorgraph.builder.scopes import op_scope
from tensorgraph.control_flow import structures
from tensorgraph.control_flow.loops import Loop, loop_output, trace_to_fixed_point
from tensorgraph.control_flow.tensor_array import TensorArray
from tensorgraph.control_flow.tracing import check_callable
from tensorgraph.errors import DTypeError, GraphError, ShapeError
from tensorgraph.graph import Tensor
from tensorgraph.ops.control.lists import ANY_SHAPE
from tensorgraph.values import shapes
from tensorgraph.values.dtypes import DType, as_dtype
from tensorgraph.values.nest import Nest, flatten, pack_as


def map_fn(
    fn: Callable[[Nest], Nest],
    elems: Nest,
    dtype: Nest = None,
    parallel_iterations: int | None = None,
    back_prop: bool = True,
    swap_memory: bool = False,
    infer_shape: bool = True,
    name: str | None = None,
    fn_output_signature: Nest = None,
) -> Nest:
    """`fn` of each row of `elems`, stacked. Either may be a nested structure of tensors.

    The results' dtypes are found by calling `fn`, so `dtype` or `fn_output_signature` is only
    checked. `swap_memory` and `infer_shape` have no effect.
    """
    check_callable(fn, "fn")
    stated = dtype if fn_output_signature is None else fn_output_signature
    with op_scope(name, "map", flatten(elems)) as scope:
        rows = Rows(elems)
        loop = Loop("map")
        index = loop.count_up_to(rows.count)
        with loop.body.building():
            returned = fn(rows.at(index))
        wanted = _stated_dtypes(stated, returned)
        results = [
            structures.as_result(loop.body, leaf, preferred)
            for leaf, preferred in zip(flatten(returned), wanted)
        ]
        for result, preferred in zip(results, wanted):
            if preferred not in (None, result.dtype):
                raise DTypeError(f"`fn` was said to return {preferred}, but returns {result!r}.")
        arrays = [_collect(loop, rows.count, index, result) for result in results]
        last = loop.finish_user_loop(scope, parallel_iterations)
        return pack_as(returned, _stacks(arrays, last, back_prop))


def _stated_dtypes(stated: Nest, returned: Nest) -> Sequence[DType | None]:
    count = len(flatten(returned))
    if stated is None:
        return [None] * count
    if len(flatten(stated)) != count:
        raise GraphError(
            f"`fn` was said to return {structures.describe(stated)}, but returns "
            f"{structures.describe(returned)}."
        )
    return [as_dtype(leaf) for leaf in flatten(stated)]


def scan(
    fn: Callable[[Nest, Nest], Nest],
    elems: Nest,
    initializer: Nest = None,
    parallel_iterations: int = 10,
    back_prop: bool = True,
    swap_memory: bool = False,
    infer_shape: bool = True,
    reverse: bool = False,
    name: str | None = None,
) -> Nest:
    """Each value of `total = fn(total, row)` over the rows of `elems`, stacked.

    The total starts as `initializer`, or without one, is at first the first row itself. With
    `reverse`, the rows are taken from the end. `swap_memory` and `infer_shape` have no effect.
    """
    check_callable(fn, "fn")
    with op_scope(name, "scan", flatten([elems, initializer])) as scope:
        rows, is_seeded = Rows(elems), initializer is not None
        end = rows.count - 1
        first = end if reverse else convert_to_tensor(0)
        template = initializer if is_seeded else rows.at(first)
        initial = [structures.as_tensor(leaf) for leaf in flatten(template)]
        arrays: list[tuple[TensorArray, int]] = []

        def trace(loop: Loop, positions: list[int]) -> None:
            count = loop.count_up_to(rows.count if is_seeded else end)
            with loop.body.building():
                index = count if is_seeded else count + 1
                index = end - index if reverse else index
                total = structures.pack(template, map(loop.body.argument, positions))
                returned = fn(total, rows.at(index))
            if structures.structure_of(returned) != structures.structure_of(template):
                raise GraphError(
                    f"`fn` must return the structure of its first argument, "
                    f"{structures.describe(template)}, but returns {structures.describe(returned)}."
                )
            arrays.clear()
            for position, start, leaf in zip(positions, initial, flatten(returned)):
                result = structures.as_result(loop.body, leaf, start.dtype)
                loop.body.results[position] = result
                given = None if is_seeded else (first, start)
                arrays.append(_collect(loop, rows.count, index, result, given))

        loop, _ = trace_to_fixed_point(trace, initial, [None] * len(initial))
        last = loop.finish_user_loop(scope, parallel_iterations)
        return pack_as(template, _stacks(arrays, last, back_prop))


class Rows:
    """A structure of tensors with one length, each as a list."""

    def __init__(self, elems: Nest) -> None:
        self._elems = elems
        tensors = [convert_to_tensor(leaf, name="elems") for leaf in flatten(elems)]
        if not tensors or any(tensor.shape.rank == 0 for tensor in tensors):
            raise ShapeError(
                f"`elems` must be tensors of rank 1 or more, but is {elems!r}. A Python list is "
                "taken as several tensors: make one of it with `tg.constant`."
            )
        shapes.merge(*((tensor.fact.dim(0),) for tensor in tensors))
        self._lists = [build("TensorListFromTensor", tensor, ANY_SHAPE) for tensor in tensors]
        self._dtypes = [tensor.dtype for tensor in tensors]
        known = [isinstance(tensor.shape[0], int) for tensor in tensors]
        self.count = build("TensorListLength", self._lists[known.index(max(known))])

    def at(self, index: Tensor) -> Nest:
        rows = [
            build("TensorListGetItem", handle, index, ANY_SHAPE, element_dtype=dtype)
            for handle, dtype in zip(self._lists, self._dtypes)
        ]
        return pack_as(self._elems, rows)


def _collect(
    loop: Loop,
    count: Tensor,
    index: Tensor,
    item: Tensor,
    given: tuple[Tensor, Tensor] | None = None,
) -> tuple[TensorArray, int]:
    """An array that the loop fills with `item`, and its position. `given` is set beforehand."""
    with loop.outside():
        array = TensorArray(item.dtype, count)
        array = array if given is None else array.write(*given)
    position = loop.carry(array.flow)
    with loop.body.building():
        loop.body.results[position] = (
            array._with_flow(loop.body.argument(position)).write(index, item).flow
        )
    return array, position


def _stacks(
    arrays: Sequence[tuple[TensorArray, int]], last: dict[int, Tensor], back_prop: bool
) -> list[Tensor]:
    stacks = [array._with_flow(last[position]).stack() for array, position in arrays]
    return stacks if back_prop else [loop_output(stack, back_prop) for stack in stacks]
