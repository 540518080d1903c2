"""Writing slices at indices, into zeros or into a copy of a tensor."""

from __future__ import annotations

from tensorgraph.builder import build
from tensorgraph.errors import ShapeError
from tensorgraph.graph import Operation, Tensor, TensorInput
from tensorgraph.ops.arrays import sizes
from tensorgraph.ops.arrays.gathers import gather_nd
from tensorgraph.ops.rules.gradients import Gradients, gradient_rule
from tensorgraph.ops.rules.partial_values import counts, propagate
from tensorgraph.ops.rules.shape_tables import like_first_input
from tensorgraph.registry.rules import Inferred, Node, shape_rule
from tensorgraph.registry.traits import at_least, op_traits
from tensorgraph.values import shapes
from tensorgraph.values.arrays import Array
from tensorgraph.values.facts import Fact
from tensorgraph.values.shapes import Shape, Sizes, format_shape

_INTO_A_COPY = """TensorScatterUpdate TensorScatterAdd TensorScatterSub TensorScatterMin
    TensorScatterMax ScatterNdNonAliasingAdd"""
_IN_PLACE = "InplaceUpdate InplaceAdd InplaceSub _ParallelConcatUpdate"


def scatter_nd(
    indices: TensorInput, updates: TensorInput, shape: TensorInput, name: str | None = None
) -> Tensor:
    """Zeros of `shape`, plus `updates` at the coordinates that the last axis of `indices` lists."""
    return build("ScatterNd", indices, updates, shape, name=name)


@shape_rule("ScatterNd")
def _scatter_nd(node: Node) -> Shape:
    indices, updates, shape = node.inputs
    return _check_updates(counts(shape, "a dimension"), indices, updates)


def _check_updates(target: Sizes | None, indices: Fact, updates: Fact) -> Shape:
    """The target's shape, after checking that the updates fit it."""
    picks = indices.shape
    if target is None or picks is None or len(picks) < 2 or 0 in picks + (updates.shape or ()):
        return target
    depth = picks[-1]
    if isinstance(depth, int):
        needed = picks[:-1] + target[depth:]
        if depth > len(target):
            raise ShapeError(f"{depth} coordinates are too many for rank {len(target)}")
        if not shapes.compatible(needed, updates.shape):
            raise ShapeError(
                f"the updates need the shape {format_shape(needed)}, not {updates.describe_shape()}"
            )
    return target


@gradient_rule("ScatterNd")
def _scatter_nd_gradient(op: Operation, gradient: Tensor) -> Gradients:
    return None, gather_nd(gradient, op.inputs[0])


def tensor_scatter_nd_update(
    tensor: TensorInput, indices: TensorInput, updates: TensorInput, name: str | None = None
) -> Tensor:
    """A copy of `tensor` with `updates` in place of the slices that `gather_nd` would read."""
    return build("TensorScatterUpdate", tensor, indices, updates, name=name)


def tensor_scatter_nd_add(
    tensor: TensorInput, indices: TensorInput, updates: TensorInput, name: str | None = None
) -> Tensor:
    """A copy of `tensor` with `updates` added to the slices that `gather_nd` would read."""
    return build("TensorScatterAdd", tensor, indices, updates, name=name)


def tensor_scatter_nd_sub(
    tensor: TensorInput, indices: TensorInput, updates: TensorInput, name: str | None = None
) -> Tensor:
    """A copy of `tensor` with `updates` subtracted from the slices that `gather_nd` would read."""
    return build("TensorScatterSub", tensor, indices, updates, name=name)


@shape_rule(_INTO_A_COPY)
def _tensor_scatter(node: Node) -> Inferred:
    target, indices, updates = node.inputs
    shape, places = _check_updates(target.shape, indices, updates), indices.ints()
    # Setting entries of a vector is how a shape or a permutation is edited.
    if node.type != "TensorScatterUpdate" or places is None or not shape or len(shape) > 1:
        return shape
    fits = isinstance(shape[0], int) and all(0 <= place < shape[0] for place in places)
    if not fits or len(set(places)) < len(places) or updates.shape != (len(places),):
        return shape

    def update(vector: Array, entries: Array) -> Array:
        result = vector.astype(object)
        result[places] = entries.astype(object)
        return result

    return propagate(node, shape, update, target, updates)


@gradient_rule("TensorScatterUpdate")
def _scatter_update_gradient(op: Operation, gradient: Tensor) -> Gradients:
    indices = op.inputs[1]
    replaced = gather_nd(gradient, indices)
    return tensor_scatter_nd_update(gradient, indices, build("ZerosLike", replaced)), None, replaced


@gradient_rule("TensorScatterAdd TensorScatterSub ScatterNdNonAliasingAdd")
def _scatter_add_gradient(op: Operation, gradient: Tensor) -> Gradients:
    touched = gather_nd(gradient, op.inputs[1])
    return gradient, None, -touched if op.type == "TensorScatterSub" else touched


@gradient_rule("TensorScatterMin TensorScatterMax")
def _scatter_extreme_gradient(op: Operation, gradient: Tensor) -> Gradients:
    (target, indices, updates), result = op.inputs, op.outputs[0]
    kept = build("Cast", build("Equal", target, result), DstT=gradient.dtype)
    selected = build(
        "Cast", build("Equal", updates, gather_nd(result, indices)), DstT=gradient.dtype
    )
    # Values that tie share the gradient equally.
    share = gradient / (
        kept + scatter_nd(indices, selected, sizes.shape(target, out_type=indices.dtype))
    )
    return share * kept, None, gather_nd(share, indices) * selected


shape_rule(_IN_PLACE)(like_first_input)
op_traits(_IN_PLACE, in_place=True)
op_traits(_INTO_A_COPY, input_ranks={"tensor input indices": at_least(1)})
op_traits("ScatterNd", input_ranks={"indices updates": at_least(1), "shape": 1}, expands=True)
