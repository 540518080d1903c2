"""Activations, softmax, biases and dropout."""

from __future__ import annotations

import numbers
from collections.abc import Sequence
from typing import TypeAlias

from tensorgraph.builder import build, convert_to_tensor
from tensorgraph.builder.scopes import op_scope
from tensorgraph.errors import DTypeError, GraphError, ShapeError
from tensorgraph.graph import Operation, Tensor, TensorInput, TensorLike
from tensorgraph.ops import arrays, math, random
from tensorgraph.ops.basics import stop_gradient
from tensorgraph.ops.nn.windows import channel_axis, either, has_channels_first
from tensorgraph.ops.rules.backprop_kernels import build_like
from tensorgraph.ops.rules.flops import per_output
from tensorgraph.ops.rules.gradients import Gradients, gradient_rule
from tensorgraph.ops.rules.partial_values import replaced
from tensorgraph.ops.rules.shape_tables import like_first_input, signatures
from tensorgraph.registry.rules import Node, shape_rule
from tensorgraph.registry.traits import op_traits
from tensorgraph.values import dtypes, shapes
from tensorgraph.values.arrays import Array
from tensorgraph.values.dims import SymbolicDim
from tensorgraph.values.shapes import Shape
from tensorgraph.values.tensor_shape import TensorShape

_NoiseShape: TypeAlias = TensorLike | TensorShape | Array | Sequence["TensorInput | None"] | None


def relu(features: TensorInput, name: str | None = None) -> Tensor:
    """`max(features, 0)`."""
    return build("Relu", features, name=name)


def relu6(features: TensorInput, name: str | None = None) -> Tensor:
    """`features`, clipped to between 0 and 6."""
    return build("Relu6", features, name=name)


def leaky_relu(features: TensorInput, alpha: float = 0.2, name: str | None = None) -> Tensor:
    """`features` where positive, and `alpha * features` elsewhere. Integers become float32."""
    with op_scope(name, "LeakyRelu", features) as scope:
        features = convert_to_tensor(features, name="features")
        if features.dtype.is_integer:
            features = math.cast(features, dtypes.float32)
        return build("LeakyRelu", features, alpha=alpha, name=scope)


def elu(features: TensorInput, name: str | None = None) -> Tensor:
    """`features` where positive, and `exp(features) - 1` elsewhere."""
    return build("Elu", features, name=name)


def selu(features: TensorInput, name: str | None = None) -> Tensor:
    """`elu`, scaled so that it keeps a mean of 0 and a variance of 1."""
    return build("Selu", features, name=name)


def softplus(features: TensorInput, name: str | None = None) -> Tensor:
    """`log(exp(features) + 1)`."""
    return build("Softplus", features, name=name)


def softsign(features: TensorInput, name: str | None = None) -> Tensor:
    """`features / (abs(features) + 1)`."""
    return build("Softsign", features, name=name)


def swish(features: TensorInput, beta: TensorInput = 1.0) -> Tensor:
    """`features * sigmoid(beta * features)`, which is also called SiLU."""
    with op_scope(None, "swish", features, beta) as scope:
        features = convert_to_tensor(features, name="features")
        scaled = features if isinstance(beta, int | float) and beta == 1 else features * beta
        return build("Mul", features, math.sigmoid(scaled), name=scope)


def gelu(features: TensorInput, approximate: bool = False, name: str | None = None) -> Tensor:
    """`features` times the normal distribution function of it, exact or approximated by tanh."""
    with op_scope(name, "Gelu", features) as scope:
        x = convert_to_tensor(features, name="features")
        if approximate:
            doubled = 1 + math.tanh(0.7978845608028654 * (x + 0.044715 * x * x * x))
        else:
            doubled = build("Erfc", x * -(0.5**0.5))
        return build("Mul", 0.5 * x, doubled, name=scope)


_ACTIVATIONS = "Relu Relu6 LeakyRelu Elu Selu Softplus Softsign"
_ACTIVATION_GRADS = [f"{name}Grad" for name in _ACTIVATIONS.split()]

shape_rule(_ACTIVATIONS, "_MklSwish _MklFusedMish")(like_first_input)
signatures({"[*b, c] -> [*b, c]": "Softmax LogSoftmax"})
op_traits(_ACTIVATIONS, *_ACTIVATION_GRADS, elementwise=True)
op_traits(_ACTIVATIONS, "BiasAdd", flops=per_output(1))
op_traits("Softmax LogSoftmax", flops=per_output(5))


@shape_rule(*_ACTIVATION_GRADS)
def _activation_grad(node: Node) -> Shape:
    gradients, features = node.inputs
    return shapes.merge(features.shape, gradients.shape)


@gradient_rule("Relu Relu6 Elu Selu")
def _gradient_from_output(op: Operation, gradient: Tensor) -> Gradients:
    return build(f"{op.type}Grad", gradient, op.output())


@gradient_rule("LeakyRelu Softplus Softsign")
def _gradient_from_input(op: Operation, gradient: Tensor) -> Gradients:
    return build_like(op, f"{op.type}Grad", gradient, op.inputs[0])


@gradient_rule(*_ACTIVATION_GRADS)
def _activation_grad_gradient(op: Operation, gradient: Tensor) -> Gradients:
    """Each of these ops is `incoming * f'(x)`, for an activation `f`."""
    incoming, x = op.inputs
    if op.type in ("EluGrad", "SeluGrad"):
        d_x = build("SelectV2", x < 0, gradient * incoming, 0)
    elif op.type == "SoftplusGrad":
        d_x = gradient * op.output() * math.sigmoid(-x)
    elif op.type == "SoftsignGrad":
        d_x = gradient * op.output() * -2 * math.sign(x) / (1 + abs(x))
    else:
        d_x = build("ZerosLike", x)
    return *build_like(op, op.type, gradient, x), d_x


def softmax(
    logits: TensorInput, axis: TensorInput | None = None, name: str | None = None
) -> Tensor:
    """`exp(logits)`, scaled to sum to 1 along `axis`, which is the last by default."""
    if _is_last(logits, axis):
        return build("Softmax", logits, name=name)
    with op_scope(name, "Softmax", logits, axis) as scope:
        powers = math.exp(_subtract_max(logits, axis))
        return build("RealDiv", powers, math.reduce_sum(powers, axis, True), name=scope)


def log_softmax(
    logits: TensorInput, axis: TensorInput | None = None, name: str | None = None
) -> Tensor:
    """The logarithm of `softmax`, computed without underflow."""
    if _is_last(logits, axis):
        return build("LogSoftmax", logits, name=name)
    with op_scope(name, "LogSoftmax", logits, axis) as scope:
        shifted = _subtract_max(logits, axis)
        total = math.reduce_sum(math.exp(shifted), axis, True)
        return build("Sub", shifted, math.log(total), name=scope)


def _is_last(logits: TensorInput, axis: TensorInput | None) -> bool:
    rank = logits.shape.rank if isinstance(logits, TensorLike) else None
    return axis is None or axis == -1 or (rank is not None and axis == rank - 1)


def _subtract_max(logits: TensorInput, axis: TensorInput | None) -> Tensor:
    x = convert_to_tensor(logits, name="logits")
    return x - stop_gradient(math.reduce_max(x, axis, True))


def softmax_backprop(probabilities: Tensor, gradient: Tensor) -> Tensor:
    """The gradient of the logits, given that of their softmax."""
    return (gradient - math.reduce_sum(gradient * probabilities, -1, True)) * probabilities


@gradient_rule("Softmax")
def _softmax_gradient(op: Operation, gradient: Tensor) -> Gradients:
    return softmax_backprop(op.output(), gradient)


@gradient_rule("LogSoftmax")
def _log_softmax_gradient(op: Operation, gradient: Tensor) -> Gradients:
    return gradient - math.reduce_sum(gradient, -1, True) * math.exp(op.output())


def bias_add(
    value: TensorInput, bias: TensorInput, data_format: str | None = None, name: str | None = None
) -> Tensor:
    """Add a vector along the channels: the last axis, or the second for a format like "NCHW"."""
    if data_format and not (data_format[0] == "N" and "C" in (data_format[1:2], data_format[-1])):
        raise GraphError(f"`data_format` must be like 'NHWC' or 'NCHW', but is {data_format!r}.")
    layout = "NCHW" if data_format and data_format.startswith("NC") else "NHWC"
    return build("BiasAdd", value, bias, data_format=layout, name=name)


def xw_plus_b(
    x: TensorInput, weights: TensorInput, biases: TensorInput, name: str | None = None
) -> Tensor:
    """`x @ weights + biases`."""
    with op_scope(name, "xw_plus_b", x, weights, biases) as scope:
        return bias_add(math.matmul(x, weights), biases, name=scope)


@shape_rule("BiasAdd BiasAddV1")
def _bias_add(node: Node) -> Shape:
    value, bias = node.inputs
    shape, (size,) = value.with_rank_at_least(2), bias.with_rank(1)
    if shape is None:
        return None
    axis = channel_axis(node.attrs, len(shape))
    if shape[axis] == size:
        return shape
    channels = shapes.merge_dims(shape[axis], size, "the numbers of channels and of biases")
    return replaced(shape, axis, channels)


@shape_rule("BiasAddGrad")
def _bias_add_grad(node: Node) -> Shape:
    node.inputs[0].with_rank_at_least(2)
    return (node.inputs[0].dim(1 if has_channels_first(node.attrs) else -1),)


@gradient_rule("BiasAdd BiasAddV1")
def _bias_add_gradient(op: Operation, gradient: Tensor) -> Gradients:
    return gradient, *build_like(op, "BiasAddGrad", gradient)


@gradient_rule("BiasAddGrad")
def _bias_add_grad_gradient(op: Operation, gradient: Tensor) -> Gradients:
    return build_like(op, "BiasAdd", build("ZerosLike", op.inputs[0]), gradient)


def dropout(
    x: TensorInput,
    keep_prob: TensorInput | None = None,
    noise_shape: _NoiseShape = None,
    seed: int | None = None,
    name: str | None = None,
    rate: TensorInput | None = None,
) -> Tensor:
    """Zero each element with probability `rate`, or `1 - keep_prob`, and scale up the others.

    The mask has `noise_shape`, in which 1 broadcasts along an axis and None is the size in `x`.
    """
    given = either(keep_prob=keep_prob, rate=rate)
    with op_scope(name, "dropout", x, given):
        x = convert_to_tensor(x, name="x")
        if not x.dtype.is_floating:
            raise DTypeError(f"Dropout scales {x!r}, so it must be a float. Use `tg.cast`.")
        if isinstance(given, numbers.Real):
            given = float(given)
        else:
            given = convert_to_tensor(given, x.dtype, name="rate")
            if given.shape.rank:
                raise ShapeError(f"The rate of dropout must be a scalar, but is {given!r}.")
        rate = given if keep_prob is None else 1 - given
        if isinstance(rate, float) and not 0 <= rate < 1:
            raise GraphError(f"The rate of dropout must be at least 0 and below 1, but is {rate}.")
        if rate == 0:
            return convert_to_tensor(x)
        scaled = x * (1 / (1 - rate)) if isinstance(rate, float) else x / (1 - rate)
        noise = random.random_uniform(_noise_shape(x, noise_shape), dtype=x.dtype, seed=seed)
        result = build("SelectV2", noise >= rate, scaled, 0)
        result.set_shape(x.shape)
        return result


def _noise_shape(x: Tensor, noise_shape: _NoiseShape) -> TensorInput:
    if noise_shape is None:
        return arrays.shape(x)
    if isinstance(noise_shape, TensorLike):
        return noise_shape
    return [
        arrays.shape(x)[axis] if size is None or isinstance(size, SymbolicDim) else size
        for axis, size in enumerate(noise_shape, -len(noise_shape))
    ]
