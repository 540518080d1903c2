"""Lowerings of arithmetic and activations."""

from __future__ import annotations

import operator
from functools import reduce

import numpy as np

from tensorgraph.builder import build
from tensorgraph.graph import Tensor
from tensorgraph.rewrite.patterns import constant, op, tensor
from tensorgraph.transforms.targets.building import (
    broadcast,
    can_reshape,
    is_channels_last,
    product,
    rebuild,
    reshape,
    sizes,
)
from tensorgraph.transforms.targets.lowerings.registry import FLOAT, X, lowering
from tensorgraph.values import dtypes
from tensorgraph.values.arrays import Array


@lowering(op.AddV2(X, tensor("z")))
def add_v1(x: Tensor, z: Tensor, y: Tensor) -> Tensor | None:
    is_taken = y.dtype not in (dtypes.uint16, dtypes.uint32, dtypes.uint64)
    return build("Add", x, z) if y.op.type == "AddV2" and is_taken else None


@lowering(op("AddN", "AccumulateNV2"))
def sum_in_pairs(y: Tensor) -> Tensor | None:
    first, *rest = y.op.inputs
    return sum(rest, first) if y.dtype.is_numpy_compatible else None


@lowering(op("BiasAdd", "BiasAddV1")(X, tensor("bias")))
def bias_as_addition(x: Tensor, bias: Tensor, y: Tensor) -> Tensor | None:
    return x + bias if is_channels_last(y.op) else None


@lowering(op.Erfc(X))
def erfc_as_erf(x: Tensor) -> Tensor:
    return -build("Erf", x) + 1


@lowering(op.Expm1(X))
def exp_minus_one(x: Tensor) -> Tensor:
    return build("Exp", x) - 1


@lowering(op.Log1p(X))
def log_of_successor(x: Tensor) -> Tensor:
    return build("Log", x + 1)


@lowering(op.Pow(X, constant("power")))
def power_as_product(x: Tensor, power: Array) -> Tensor | None:
    is_small = not power.ndim and power in (1, 2, 3, 4)
    return reduce(operator.mul, [x] * int(power)) if is_small else None


@lowering(op.Neg(FLOAT))
def negation_as_product(x: Tensor) -> Tensor:
    return x * -1


@lowering(op.Square(X))
def square_as_product(x: Tensor) -> Tensor:
    return x * x


@lowering(op.SquaredDifference(FLOAT, tensor("z")))
def difference_then_square(x: Tensor, z: Tensor) -> Tensor:
    return build("Square", x - z)


@lowering(op.Rsqrt(X))
def reciprocal_of_root(x: Tensor) -> Tensor:
    return build("Reciprocal", build("Sqrt", x))


@lowering(op("Inv", "Reciprocal")(FLOAT))
def reciprocal_as_division(x: Tensor) -> Tensor:
    return 1 / x


@lowering(op.Div(FLOAT, tensor("z")))
def real_division(x: Tensor, z: Tensor) -> Tensor:
    return x / z


@lowering(op("DivNoNan", "MulNoNan")(FLOAT, tensor("z")))
def zero_by_selection(y: Tensor) -> Tensor:
    x, z = y.op.inputs
    plain, zero = x / z if y.op.type == "DivNoNan" else x * z, np.zeros((), y.dtype.numpy)
    return build("SelectV2", build("Equal", z, zero), zero, plain)


@lowering(op.LeakyRelu(FLOAT))
def leaky_relu_as_maximum(x: Tensor, y: Tensor) -> Tensor:
    alpha = y.op.get_attr("alpha")
    if alpha == 0:
        return build("Relu", x)
    return build("Maximum" if alpha <= 1 else "Minimum", x * alpha, x)


@lowering(op.Softsign(X))
def softsign_as_division(x: Tensor) -> Tensor:
    return x / (abs(x) + 1)


@lowering(op.ClipByValue(X, tensor("low"), tensor("high")))
def clip_in_two_steps(x: Tensor, low: Tensor, high: Tensor) -> Tensor | None:
    if not (x.dtype.is_floating or x.dtype.is_integer):
        return None
    return build("Maximum", build("Minimum", x, high), low)


@lowering(op.LogSoftmax(X))
def log_softmax_by_its_formula(x: Tensor) -> Tensor:
    shifted = x - build("Max", x, [-1], keep_dims=True)
    return shifted - build("Log", build("Sum", build("Exp", shifted), [-1], keep_dims=True))


@lowering(op("BatchMatMulV2", "BatchMatMulV3")(X, tensor("z")))
def older_batch_matmul(x: Tensor, z: Tensor, y: Tensor) -> Tensor | None:
    if y.op.type == "BatchMatMulV3":
        return rebuild(y.op, "BatchMatMulV2", x, z) if x.dtype is z.dtype is y.dtype else None
    left, right, values = x.fact.shape, z.fact.shape, y.op.resolved.values
    if left is None or right is None:
        return None
    if len(right) == 2 and not values["adj_x"] and not y.dtype.is_complex:
        rows = [product(sizes(x)[:-1]), sizes(x)[-1]]
        if can_reshape(rows, sizes(y)):
            flat = build("MatMul", reshape(x, rows), z, transpose_b=values["adj_y"])
            return reshape(flat, sizes(y))
    batch = (y.fact.shape or ())[:-2]
    operands = [broadcast(x, (*batch, *left[-2:])), broadcast(z, (*batch, *right[-2:]))]
    is_aligned = all(each is not None for each in operands)
    return rebuild(y.op, "BatchMatMul", *operands) if is_aligned else None


@lowering(op("FloorDiv", "FloorMod")(X, tensor("z")))
def flooring_by_truncation(x: Tensor, z: Tensor, y: Tensor) -> Tensor | None:
    if y.dtype not in (dtypes.int32, dtypes.int64):
        return None
    quotient = build("TruncateDiv", x, z)
    is_too_high = build("Sign", x - quotient * z) * build("Sign", z) < 0
    floored = quotient - build("Cast", is_too_high, DstT=y.dtype)
    return floored if y.op.type == "FloorDiv" else x - floored * z


@lowering(op.Cast(X, DstT="bool"))
def truth_as_comparison(x: Tensor) -> Tensor | None:
    return build("NotEqual", x, 0) if x.dtype.is_integer else None
