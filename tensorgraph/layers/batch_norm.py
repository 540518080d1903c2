"""Batch normalization, after Ioffe and Szegedy (2015)."""

from __future__ import annotations

from collections.abc import Sequence

from tensorgraph import nn
from tensorgraph.builder import convert_to_tensor
from tensorgraph.errors import GraphError
from tensorgraph.graph import Tensor, TensorInput, TensorLike
from tensorgraph.layers.settings import Configured, by_phase, with_settings
from tensorgraph.nn.base_layer import Regularizer, Unary, known_size
from tensorgraph.ops import arrays
from tensorgraph.ops.basics import cast
from tensorgraph.values import dtypes
from tensorgraph.values.tensor_shape import TensorShape
from tensorgraph.variables.variable_scope import InitializerLike

# By rank and axis, the inputs that the fused op takes.
_FUSED_LAYOUTS = {(4, 3): "NHWC", (4, 1): "NCHW", (5, 4): "NDHWC", (5, 1): "NCDHW"}
# The fused kernels of some GPUs take no less, so TensorFlow never passes less.
_LEAST_FUSED_EPSILON = 1.001e-5
_Normalized = tuple[Tensor, Tensor, Tensor]


@with_settings
class BatchNormalization(Configured):
    """Gives each channel along `axis` a mean of `beta` and a deviation of `gamma`.

    Called with a true `training`, it uses the batch's moments, and lists the updates of their
    moving averages in `GraphKeys.UPDATE_OPS`, for the train op to depend on. Else it uses those.
    """

    axis: int | Sequence[int] = -1
    momentum: TensorInput = 0.99
    epsilon: float = 0.001
    center: bool = True
    scale: bool = True
    beta_initializer: InitializerLike | None = "zeros"
    gamma_initializer: InitializerLike | None = "ones"
    moving_mean_initializer: InitializerLike | None = "zeros"
    moving_variance_initializer: InitializerLike | None = "ones"
    beta_regularizer: Regularizer | None = None
    gamma_regularizer: Regularizer | None = None
    beta_constraint: Unary | None = None
    gamma_constraint: Unary | None = None
    trainable: bool = True
    name: str | None = None
    fused: bool | None = None

    def build(self, input_shape: TensorShape) -> None:
        given = self.axis if isinstance(self.axis, Sequence) else [self.axis]
        sizes = [known_size(input_shape, axis, self) for axis in given]
        rank = len(input_shape)
        kept = {axis % rank: size for axis, size in zip(given, sizes)}
        self._reduced = [axis for axis in range(rank) if axis not in kept]
        self._broadcast = [kept.get(axis, 1) for axis in range(rank)]
        is_double = dtypes.as_dtype(self.dtype or dtypes.float32) is dtypes.float64
        can_fuse = self.fused is not False and len(kept) == 1 and not is_double
        self._layout = _FUSED_LAYOUTS.get((rank, *kept)) if can_fuse else None  # type: ignore[arg-type]
        shape = sizes if len(sizes) == 1 else self._broadcast
        dtype = dtypes.float64 if is_double else dtypes.float32
        self.gamma = self._add("gamma", shape, dtype=dtype) if self.scale else None
        self.beta = self._add("beta", shape, dtype=dtype) if self.center else None
        self.moving_mean = self._add("moving_mean", shape, dtype=dtype, trainable=False)
        self.moving_variance = self._add("moving_variance", shape, dtype=dtype, trainable=False)

    def call(self, inputs: Tensor, training: TensorInput | None = False) -> Tensor:
        normalize = self._fused if self._layout else self._plain
        found: _Normalized = by_phase(
            training, lambda: normalize(inputs, True), lambda: normalize(inputs, False)
        )
        if self.trainable and (isinstance(training, TensorLike) or training):
            # Outside training the moments are the averages themselves, which thus stay.
            for average, moment in zip([self.moving_mean, self.moving_variance], found[1:]):
                rate = 1 - convert_to_tensor(self.momentum, preferred_dtype=average.dtype)
                change = (average - moment) * cast(rate, average.dtype)
                self.add_update(average.assign_sub(change, name="AssignMovingAvg"))
        return found[0]

    def _averages(self) -> tuple[Tensor, Tensor]:
        return self.moving_mean.read_value(), self.moving_variance.read_value()

    def _fused(self, x: Tensor, is_training: bool) -> _Normalized:
        """In training, the variance that the op returns is the unbiased one."""
        shape = self.moving_mean.shape
        gamma = arrays.ones(shape) if self.gamma is None else self.gamma
        beta = arrays.zeros(shape) if self.beta is None else self.beta
        options = max(self.epsilon, _LEAST_FUSED_EPSILON), str(self._layout), is_training
        if is_training:
            return nn.fused_batch_norm(x, gamma, beta, None, None, *options)
        mean, variance = self._averages()
        return nn.fused_batch_norm(x, gamma, beta, mean, variance, *options)[0], mean, variance

    def _plain(self, x: Tensor, is_training: bool) -> _Normalized:
        def along_axes(values: TensorLike) -> TensorLike:
            is_aligned = values.shape.rank != 1 or len(self._broadcast) - 1 not in self._reduced
            return values if is_aligned else arrays.reshape(values, self._broadcast)

        wide, keeps = cast(x, self.moving_mean.dtype), self.moving_mean.shape.rank != 1
        moments = (
            nn.moments(wide, self._reduced, keepdims=keeps) if is_training else self._averages()
        )
        mean, variance = map(along_axes, moments)
        beta, gamma = (None if v is None else along_axes(v) for v in (self.beta, self.gamma))
        y = nn.batch_normalization(wide, mean, variance, beta, gamma, self.epsilon)
        return cast(y, x.dtype), *moments


def batch_normalization(
    inputs: TensorInput,
    axis: int | Sequence[int] = -1,
    momentum: TensorInput = 0.99,
    epsilon: float = 0.001,
    center: bool = True,
    scale: bool = True,
    beta_initializer: InitializerLike | None = "zeros",
    gamma_initializer: InitializerLike | None = "ones",
    moving_mean_initializer: InitializerLike | None = "zeros",
    moving_variance_initializer: InitializerLike | None = "ones",
    beta_regularizer: Regularizer | None = None,
    gamma_regularizer: Regularizer | None = None,
    beta_constraint: Unary | None = None,
    gamma_constraint: Unary | None = None,
    training: TensorInput | None = False,
    trainable: bool = True,
    name: str | None = None,
    reuse: object = None,
    renorm: bool = False,
    *,
    fused: bool | None = None,
) -> Tensor:
    """Call a new `BatchNormalization`. In training, run `GraphKeys.UPDATE_OPS` with each step."""
    if renorm:
        raise GraphError("There is no batch renormalization. Build it on `tg.nn.moments`.")
    layer = BatchNormalization(
        axis,
        momentum,
        epsilon,
        center,
        scale,
        beta_initializer,
        gamma_initializer,
        moving_mean_initializer,
        moving_variance_initializer,
        beta_regularizer,
        gamma_regularizer,
        beta_constraint,
        gamma_constraint,
        trainable,
        name,
        fused,
        _reuse=reuse,
    )
    outputs: Tensor = layer(convert_to_tensor(inputs), training, scope=name)
    return outputs
