"""Padding with a constant or a mirror image."""

from __future__ import annotations

from typing import Any

import numpy as np

from tensorgraph.builder import build
from tensorgraph.errors import GraphError, ShapeError
from tensorgraph.graph import Operation, Tensor, TensorInput
from tensorgraph.ops.arrays import sizes
from tensorgraph.ops.arrays.fills import sum_of_all
from tensorgraph.ops.rules.gradients import Gradients, gradient_rule
from tensorgraph.ops.rules.partial_values import pairs, propagate
from tensorgraph.registry.rules import Inferred, Node, shape_rule
from tensorgraph.registry.traits import op_traits
from tensorgraph.values import shapes
from tensorgraph.values.arrays import Array


def pad(
    tensor: TensorInput,
    paddings: TensorInput,
    mode: str = "CONSTANT",
    name: str | None = None,
    constant_values: TensorInput = 0,
) -> Tensor:
    """The tensor with `paddings[i][0]` elements before axis `i`, and `paddings[i][1]` after it.

    They are `constant_values`, or in the modes "REFLECT" and "SYMMETRIC" a mirror image of the
    tensor, without and with its edge.
    """
    kind = str(mode).upper()
    if kind in ("REFLECT", "SYMMETRIC"):
        return build("MirrorPad", tensor, paddings, mode=kind, name=name)
    if kind != "CONSTANT":
        raise GraphError(f"{mode!r} is no padding mode. Use 'CONSTANT', 'REFLECT' or 'SYMMETRIC'.")
    if isinstance(constant_values, int | float) and constant_values == 0:
        return build("Pad", tensor, paddings, name=name)
    return build("PadV2", tensor, paddings, constant_values, name=name)


@shape_rule("Pad PadV2 MirrorPad MirrorPadGrad")
def _pad(node: Node) -> Inferred:
    source, paddings, *filler = node.inputs
    amounts = pairs(paddings, "paddings")
    if amounts is None:
        return source.shape and shapes.of_rank(len(source.shape))
    if source.rank not in (None, len(amounts)):
        raise ShapeError(f"rank {source.rank} needs as many pairs of paddings, not {len(amounts)}")
    inner = source.with_rank(len(amounts))
    sign = -1 if node.type == "MirrorPadGrad" else 1
    shape = tuple([size + sign * sum(pair) for size, pair in zip(inner, amounts)])
    if "mode" in node.attrs:
        edge = int(node.attrs["mode"] == b"REFLECT")
        for size, pair in zip(inner if sign > 0 else shape, amounts):
            most = max([amount for amount in pair if isinstance(amount, int)], default=0)
            if isinstance(size, int) and (size < 0 or most > max(size - edge, 0)):
                raise ShapeError(f"a dimension of size {size} is too small to mirror {most} of it")
        return shape
    if filler:
        filler[0].with_rank(0)
    if paddings.constant is None:
        return shape

    def padded(value: Array, fill: Array | int = 0) -> Array:
        widths = np.array(amounts, int).reshape(-1, 2)
        result: Array = np.full(widths.sum(1) + np.array(value.shape, int), fill, object)
        inside: Any = (*map(slice, widths[:, 0], widths[:, 0] + value.shape), ...)
        result[inside] = value
        return result

    return propagate(node, shape, padded, source, *filler)


@gradient_rule("Pad PadV2")
def _pad_gradient(op: Operation, gradient: Tensor) -> Gradients:
    source, paddings = op.inputs[:2]
    shape = sizes.shape(source, out_type=paddings.dtype)
    inner = build("Slice", gradient, sizes.folded(paddings[:, 0]), shape)
    if op.type == "Pad":
        return inner
    return inner, None, sum_of_all(gradient - pad(inner, paddings))


@gradient_rule("MirrorPad MirrorPadGrad")
def _mirror_pad_gradient(op: Operation, gradient: Tensor) -> Gradients:
    adjoint = "MirrorPadGrad" if op.type == "MirrorPad" else "MirrorPad"
    return build(adjoint, gradient, op.inputs[1], mode=op.get_attr("mode"))


op_traits("Pad PadV2 MirrorPad", expands=True)
