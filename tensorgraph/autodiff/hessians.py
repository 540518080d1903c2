"""`hessians`: second derivatives, one row in each iteration of a loop."""

from __future__ import annotations

from collections.abc import Sequence

from tensorgraph.autodiff.api import gradients
from tensorgraph.builder.scopes import op_scope
from tensorgraph.control_flow import map_fn
from tensorgraph.graph import Tensor, TensorInput, TensorLike
from tensorgraph.ops import arrays


def hessians(
    ys: TensorInput,
    xs: TensorLike | Sequence[TensorLike],
    name: str = "hessians",
    colocate_gradients_with_ops: bool = False,
    gate_gradients: bool = False,
    aggregation_method: object = None,
) -> list[Tensor]:
    """For each of `xs`, the second derivatives of the sum of `ys`, in that x's shape twice over."""
    sources = list(xs) if isinstance(xs, Sequence) else [xs]
    with op_scope(name, "hessians", ys, sources):
        firsts = gradients(ys, sources, gate_gradients=gate_gradients, unconnected_gradients="zero")
        return list(map(_jacobian, firsts, sources))


def _jacobian(y: TensorInput, x: TensorLike) -> Tensor:
    flat, shape = arrays.reshape(y, [-1]), arrays.shape(x)

    def row(index: Tensor) -> Tensor:
        found: TensorLike = gradients(flat[index], x, unconnected_gradients="zero")[0]
        return found.as_tensor()

    rows = map_fn(row, arrays.range(arrays.size(flat)))
    return arrays.reshape(rows, arrays.concat([shape, shape], 0))
