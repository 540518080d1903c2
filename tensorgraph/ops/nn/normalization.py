"""Moments, and batch, local response and L2 normalization."""

from __future__ import annotations

from tensorgraph.builder import build, build_all, convert_to_tensor
from tensorgraph.builder.scopes import op_scope
from tensorgraph.errors import GraphError
from tensorgraph.graph import Operation, Tensor, TensorInput
from tensorgraph.ops import arrays, math
from tensorgraph.ops.nn.windows import channel_axis, has_channels_first
from tensorgraph.ops.rules.backprop_kernels import build_like
from tensorgraph.ops.rules.cotangents import zeros_for
from tensorgraph.ops.rules.flops import per_output
from tensorgraph.ops.rules.gradients import Gradients, gradient_rule
from tensorgraph.ops.rules.shape_tables import like_first_input, signatures
from tensorgraph.registry.rules import Inferred, Node, shape_rule
from tensorgraph.registry.traits import op_traits
from tensorgraph.values import dtypes, shapes
from tensorgraph.values.dims import Size
from tensorgraph.values.facts import Fact
from tensorgraph.values.shapes import Sizes

signatures(
    {
        "[b, h, w, c] -> [b, h, w, c]": "LRN",
        "[b, h, w, c], [b, h, w, c], [b, h, w, c] -> [b, h, w, c]": "LRNGrad",
        "[b, h, w, c], [c], [c], [c], [c] -> [b, h, w, c]": "BatchNormWithGlobalNormalization",
        "[b, h, w, c], [c], [c], [c], [b, h, w, c] -> [b, h, w, c], [c], [c], [c], [c]": (
            "BatchNormWithGlobalNormalizationGrad"
        ),
    }
)
shape_rule("_MklLayerNorm _MklFusedInstanceNorm")(like_first_input)
op_traits("FusedBatchNorm FusedBatchNormV2 FusedBatchNormV3", flops=per_output(2))
op_traits("FusedBatchNorm FusedBatchNormV2", input_ranks={"x": 4})
op_traits("FusedBatchNormGrad FusedBatchNormGradV2", input_ranks={"y_backprop x": 4})


def upcast(x: Tensor) -> Tensor:
    """A 16-bit float as a float32, in which sums keep their precision."""
    return math.cast(x, dtypes.float32) if x.dtype in (dtypes.float16, dtypes.bfloat16) else x


def moments(
    x: TensorInput,
    axes: TensorInput | None,
    shift: TensorInput | None = None,
    name: str | None = None,
    keep_dims: bool = False,
    keepdims: bool = False,
) -> tuple[Tensor, Tensor]:
    """The mean and the variance over `axes`. `shift` has no effect; `keep_dims` is `keepdims`."""
    with op_scope(name, "moments", x, axes):
        x = convert_to_tensor(x, name="x")
        wide = upcast(x)
        mean = math.reduce_mean(wide, axes, True, "mean")
        squares = math.squared_difference(wide, mean)
        variance = math.reduce_mean(squares, axes, True, "variance")
        if not (keep_dims or keepdims):
            mean, variance = _squeeze_axes(mean, axes), _squeeze_axes(variance, axes)
        return math.cast(mean, x.dtype), math.cast(variance, x.dtype)


def _squeeze_axes(x: Tensor, axes: TensorInput | None) -> Tensor:
    # Squeeze cannot take its axes from a tensor, and takes an empty list to mean all axes.
    if isinstance(axes, list | tuple) and axes and all(type(axis) is int for axis in axes):
        return arrays.squeeze(x, axes)
    return math.reduce_sum(x, axes)


def l2_normalize(
    x: TensorInput, axis: TensorInput | None = None, epsilon: float = 1e-12, name: str | None = None
) -> Tensor:
    """`x` divided by its L2 norm along `axis`, or all. The squared norm is at least `epsilon`."""
    with op_scope(name, "l2_normalize", x) as scope:
        x = convert_to_tensor(x, name="x")
        squares = math.square(abs(x) if x.dtype.is_complex else x)
        factor = math.rsqrt(math.maximum(math.reduce_sum(squares, axis, True), epsilon))
        return build("Mul", x, math.cast(factor, x.dtype), name=scope)


def local_response_normalization(
    input: TensorInput,
    depth_radius: int = 5,
    bias: float = 1,
    alpha: float = 1,
    beta: float = 0.5,
    name: str | None = None,
) -> Tensor:
    """`input / (bias + alpha * s) ** beta`, where `s` sums the squares of the nearby channels."""
    return build(
        "LRN", input, depth_radius=depth_radius, bias=bias, alpha=alpha, beta=beta, name=name
    )


@gradient_rule("LRN")
def _lrn_gradient(op: Operation, gradient: Tensor) -> Gradients:
    return build_like(op, "LRNGrad", gradient, op.inputs[0], op.output())


def batch_normalization(
    x: TensorInput,
    mean: TensorInput,
    variance: TensorInput,
    offset: TensorInput | None,
    scale: TensorInput | None,
    variance_epsilon: TensorInput,
    name: str | None = None,
) -> Tensor:
    """`(x - mean) / sqrt(variance + epsilon) * scale + offset`. The last two may be None."""
    with op_scope(name, "batchnorm", x, mean, variance, scale, offset):
        x = convert_to_tensor(x, name="x")
        variance = convert_to_tensor(variance, name="variance", preferred_dtype=x.dtype)
        factor = math.rsqrt(variance + variance_epsilon)
        if scale is not None:
            factor *= scale
        scaled: Tensor = x * math.cast(factor, x.dtype)
        shift: Tensor = -(factor * mean) if offset is None else offset - factor * mean
        return scaled + math.cast(shift, x.dtype)


@gradient_rule("BatchNormWithGlobalNormalization")
def _global_normalization_gradient(op: Operation, gradient: Tensor) -> Gradients:
    x, mean, variance, _, scale = op.inputs
    return build_like(op, f"{op.type}Grad", x, mean, variance, scale, gradient)


def fused_batch_norm(
    x: TensorInput,
    scale: TensorInput,
    offset: TensorInput,
    mean: TensorInput | None = None,
    variance: TensorInput | None = None,
    epsilon: float = 0.001,
    data_format: str = "NHWC",
    is_training: bool = True,
    name: str | None = None,
    exponential_avg_factor: float = 1.0,
) -> tuple[Tensor, Tensor, Tensor]:
    """Normalize each channel in one op. Returns the result, and the new mean and variance.

    In training it uses the batch's own moments, and moves `mean` and `variance` towards them by
    `exponential_avg_factor`. Otherwise it uses `mean` and `variance`.
    """
    if (mean is None or variance is None) and not (is_training and exponential_avg_factor == 1):
        raise GraphError(
            "`fused_batch_norm` needs `mean` and `variance`, unless it is training with an "
            "`exponential_avg_factor` of 1."
        )
    y, new_mean, new_variance, *_ = build_all(
        "FusedBatchNormV3",
        x,
        scale,
        offset,
        *([] if moment is None else moment for moment in (mean, variance)),
        epsilon=epsilon,
        exponential_avg_factor=exponential_avg_factor,
        data_format=data_format,
        is_training=is_training,
        name=name,
    )
    return y, new_mean, new_variance


def _merge_channels(node: Node, x: Fact, vectors: list[Fact]) -> tuple[Sizes | None, Size]:
    """The input's shape and number of channels, which must be the length of each vector."""
    shape = x.with_rank(5 if x.rank == 5 else len(node.attrs["data_format"]))
    axis = channel_axis(node.attrs, len(shape))
    channels = shape[axis]
    for vector in vectors:
        what = "the numbers of channels and of values for them"
        channels = shapes.merge_dims(channels, vector.with_rank(1)[0], what)
    if x.rank is None:
        return None, channels  # The kernels take four or five dimensions in any format.
    return (*shape[:axis], channels, *shape[axis + 1 :]), channels


@shape_rule("FusedBatchNorm FusedBatchNormV2 FusedBatchNormV3 _FusedBatchNormEx")
def _fused_batch_norm(node: Node) -> Inferred:
    x, *vectors = node.inputs[:5]
    ignores_moments = node.attrs["is_training"] and node.attrs["exponential_avg_factor"] == 1
    shape, channels = _merge_channels(node, x, vectors[:2] if ignores_moments else vectors)
    return [shape, *[(channels,)] * 4]


@shape_rule("FusedBatchNormGrad FusedBatchNormGradV2 FusedBatchNormGradV3 _FusedBatchNormGradEx")
def _fused_batch_norm_grad(node: Node) -> Inferred:
    gradient, x, *vectors = node.inputs[:5]
    x = x.reshaped(shapes.merge(x.shape, gradient.shape))
    shape, channels = _merge_channels(node, x, vectors)
    return [shape, (channels,), (channels,), (0,), (0,), shape]


class _Channels:
    """Per-channel arithmetic in a fused batch norm's data format."""

    def __init__(self, op: Operation, x: Tensor) -> None:
        rank = x.shape.rank or len(op.get_attr("data_format"))
        axis = channel_axis(op.attrs, rank)
        self._others = [other for other in range(rank) if other != axis]
        self._shape = [-1 if other == axis else 1 for other in range(rank)]

    def broadcast(self, vector: Tensor) -> Tensor:
        return arrays.reshape(vector, self._shape)

    def sum(self, x: Tensor) -> Tensor:
        return math.reduce_sum(x, self._others)

    def mean(self, x: Tensor) -> Tensor:
        return math.reduce_mean(x, self._others, True)


@gradient_rule("FusedBatchNorm FusedBatchNormV2 FusedBatchNormV3", takes_none=True)
def _fused_batch_norm_gradient(op: Operation, given: Tensor | None, *_: Tensor | None) -> Gradients:
    """The moments, given or returned, are statistics: no gradient flows through them."""
    gradient = zeros_for(op.output()) if given is None else given
    x, scale, _offset, mean, variance = op.inputs[:5]
    if op.get_attr("is_training"):
        mean, variance = op.outputs[3:5]
    elif has_channels_first(op.attrs):
        # The kernels cannot do this case.
        channels, wide = _Channels(op, x), upcast(gradient)
        factor = math.rsqrt(variance + op.get_attr("epsilon"))
        d_x = math.cast(wide * channels.broadcast(scale * factor), x.dtype)
        d_scale = channels.sum(wide * (upcast(x) - channels.broadcast(mean))) * factor
        return d_x, d_scale, channels.sum(wide)
    op_type = op.type.replace("Norm", "NormGrad")
    return build_like(op, op_type, gradient, x, scale, mean, variance, *op.outputs[5:])[:3]


@gradient_rule("FusedBatchNormGrad FusedBatchNormGradV2 FusedBatchNormGradV3")
def _fused_batch_norm_grad_gradient(op: Operation, *gradients: Tensor) -> Gradients:
    """The op's results are `scale * factor * project(g)`, `sum(g * normal)` and `sum(g)`."""
    channels, is_training = _Channels(op, op.inputs[1]), op.get_attr("is_training")
    g, x, d_dx = map(upcast, (*op.inputs[:2], gradients[0]))
    scale, d_dscale, d_doffset = map(channels.broadcast, (op.inputs[2], *gradients[1:3]))
    if is_training:
        centered = x - channels.mean(x)
        variance = channels.mean(math.square(centered))
    else:
        centered, variance = x - channels.broadcast(op.inputs[3]), channels.broadcast(op.inputs[4])
    factor = math.rsqrt(variance + op.get_attr("epsilon"))
    normal, gain = centered * factor, scale * factor

    def project(v: Tensor) -> Tensor:
        """Remove the components that normalizing by the batch's own moments cancels."""
        return v - channels.mean(v) - normal * channels.mean(v * normal) if is_training else v

    d_g = gain * project(d_dx) + d_dscale * normal + d_doffset
    d_gain, d_normal = d_dx * project(g), d_dscale * g
    if is_training:
        d_normal -= gain * (d_dx * channels.mean(g * normal) + g * channels.mean(d_dx * normal))
        d_x = factor * (project(d_normal) - gain * normal * channels.mean(d_gain))
    else:
        d_x = factor * d_normal
    dtype = op.inputs[0].dtype
    return math.cast(d_g, dtype), math.cast(d_x, dtype), channels.sum(d_gain * factor)
