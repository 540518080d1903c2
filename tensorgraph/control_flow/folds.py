"""`foldl` and `foldr`: loops that reduce the first axis of tensors."""

from __future__ import annotations

from collections.abc import Callable

from tensorgraph.builder import convert_to_tensor
from tensorgraph.builder.scopes import op_scope
from tensorgraph.control_flow.loops import while_loop
from tensorgraph.control_flow.map_scan import Rows
from tensorgraph.graph import Tensor
from tensorgraph.values.nest import Nest, flatten


def _fold(default_name: str, is_reversed: bool) -> Callable[..., Nest]:
    def fold(
        fn: Callable[[Nest, Nest], Nest],
        elems: Nest,
        initializer: Nest = None,
        parallel_iterations: int = 10,
        back_prop: bool = True,
        swap_memory: bool = False,
        name: str | None = None,
    ) -> Nest:
        with op_scope(name, default_name, flatten(elems)):
            rows = Rows(elems)

            def row(index: Tensor) -> Nest:
                return rows.at(rows.count - 1 - index if is_reversed else index)

            start = convert_to_tensor(int(initializer is None))
            return while_loop(
                lambda index, _: index < rows.count,
                lambda index, total: (index + 1, fn(total, row(index))),
                (start, row(start - 1) if initializer is None else initializer),
                parallel_iterations=parallel_iterations,
                back_prop=back_prop,
            )[1]

    end = "last" if is_reversed else "first"
    fold.__doc__ = f"The last of `total = fn(total, row)` over the rows of `elems`, from the {end}."
    return fold


foldl, foldr = _fold("foldl", False), _fold("foldr", True)
