"""Moving blocks of pixels between space, the batch and the channels."""

from __future__ import annotations

from tensorgraph.builder import build
from tensorgraph.errors import ShapeError
from tensorgraph.graph import Operation, Tensor, TensorInput
from tensorgraph.ops.rules.backprop_kernels import build_like
from tensorgraph.ops.rules.gradients import Gradients, gradient_rule
from tensorgraph.ops.rules.partial_values import counts, divided, pairs
from tensorgraph.registry.rules import Node, shape_rule
from tensorgraph.registry.traits import op_traits
from tensorgraph.values import shapes
from tensorgraph.values.dims import unnamed
from tensorgraph.values.shapes import Shape

_INVERSES = {
    "SpaceToBatch": "BatchToSpace",
    "SpaceToBatchND": "BatchToSpaceND",
    "SpaceToDepth": "DepthToSpace",
}
_INVERSES |= {inverse: op_type for op_type, inverse in _INVERSES.items()}


def space_to_batch_nd(
    input: TensorInput, block_shape: TensorInput, paddings: TensorInput, name: str | None = None
) -> Tensor:
    """Pad the axes after the batch, and make each position within a block an example of its own."""
    return build("SpaceToBatchND", input, block_shape, paddings, name=name)


def batch_to_space_nd(
    input: TensorInput, block_shape: TensorInput, crops: TensorInput, name: str | None = None
) -> Tensor:
    """The inverse of `space_to_batch_nd`: interleave examples into blocks, and then crop."""
    return build("BatchToSpaceND", input, block_shape, crops, name=name)


@shape_rule("SpaceToBatch SpaceToBatchND BatchToSpace BatchToSpaceND")
def _between_space_and_batch(node: Node) -> Shape:
    to_batch, source = node.type.startswith("Space"), node.inputs[0]
    margins = pairs(node.inputs[-1], "paddings" if to_batch else "crops")
    if node.type.endswith("ND"):
        shape, block = source.shape, counts(node.inputs[1], "a block's size")
    else:
        shape, block = source.with_rank(4), (node.attrs["block_size"],) * 2
    if shape is None or (block is None and margins is None):
        return shape and shapes.of_rank(len(shape))
    block = shapes.of_rank(len(margins or ())) if block is None else block
    margins = [(unnamed(), 0) for _ in block] if margins is None else margins
    if len(margins) != len(block) or len(shape) <= len(block):
        raise ShapeError(
            f"a block of rank {len(block)} needs as many pairs of margins, and a higher input rank"
        )
    spans = list(zip(shape[1:], block, map(sum, margins)))
    if to_batch:
        batch = shape[0] * shapes.product(block)
        space = [divided(size + margin, step, "a padded size") for size, step, margin in spans]
    else:
        batch = divided(shape[0], shapes.product(block), "the batch size")
        space = [size * step - margin for size, step, margin in spans]
    if any(isinstance(size, int) and size < 0 for size in space):
        raise ShapeError("the crops are larger than what they are cut from")
    return (batch, *space, *shape[len(block) + 1 :])


def space_to_depth(
    input: TensorInput, block_size: int, name: str | None = None, data_format: str = "NHWC"
) -> Tensor:
    """Images with each square of `block_size` pixels as the channels of one pixel."""
    return build("SpaceToDepth", input, block_size=block_size, data_format=data_format, name=name)


def depth_to_space(
    input: TensorInput, block_size: int, name: str | None = None, data_format: str = "NHWC"
) -> Tensor:
    """The inverse of `space_to_depth`: each pixel's channels become a square of pixels."""
    return build("DepthToSpace", input, block_size=block_size, data_format=data_format, name=name)


@shape_rule("SpaceToDepth DepthToSpace")
def _between_space_and_depth(node: Node) -> Shape:
    layout, block = node.attrs["data_format"].decode(), node.attrs["block_size"]
    pattern = (None, None, None, None, 4) if layout == "NCHW_VECT_C" else (None,) * 4
    shape = list(shapes.merge(node.inputs[0].with_rank(len(pattern)), pattern) or ())
    height, width, depth = map(layout.index, "HWC")
    if node.type == "SpaceToDepth":
        shape[height] = divided(shape[height], block, "the height")
        shape[width] = divided(shape[width], block, "the width")
        shape[depth] *= block * block
    else:
        shape[height] *= block
        shape[width] *= block
        shape[depth] = divided(shape[depth], block * block, "the number of channels")
    return tuple(shape)


@gradient_rule(*_INVERSES)
def _block_gradient(op: Operation, gradient: Tensor) -> Gradients:
    return build_like(op, _INVERSES[op.type], gradient, *op.inputs[1:])


op_traits("SpaceToBatchND", expands=True)
