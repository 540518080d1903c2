"""Dense layers, dropout and flattening."""

from __future__ import annotations

from tensorgraph import nn
from tensorgraph.builder import convert_to_tensor
from tensorgraph.graph import Tensor, TensorInput
from tensorgraph.layers.settings import Configured, as_function, by_phase, layout, with_settings
from tensorgraph.nn.base_layer import Activation, Regularizer, Unary, activate, known_size
from tensorgraph.ops import arrays, math
from tensorgraph.ops.arrays.sizes import dimension
from tensorgraph.ops.basics import identity
from tensorgraph.values.nest import Nest
from tensorgraph.values.tensor_shape import TensorShape
from tensorgraph.variables.variable_scope import InitializerLike


@with_settings
class Dense(Configured):
    """`activation(inputs @ kernel + bias)`, along the last axis."""

    units: int
    activation: Activation = None
    use_bias: bool = True
    kernel_initializer: InitializerLike | None = None
    bias_initializer: InitializerLike | None = "zeros"
    kernel_regularizer: Regularizer | None = None
    bias_regularizer: Regularizer | None = None
    activity_regularizer: Regularizer | None = None
    kernel_constraint: Unary | None = None
    bias_constraint: Unary | None = None
    trainable: bool = True
    name: str | None = None
    reuse: object = None

    def build(self, input_shape: TensorShape) -> None:
        width, units = known_size(input_shape.with_rank_at_least(2), -1, self), int(self.units)
        self.kernel = self._add("kernel", [width, units])
        self.bias = self._add("bias", [units]) if self.use_bias else None

    def call(self, inputs: Tensor) -> Tensor:
        if inputs.shape.rank == 2:
            y = math.matmul(inputs, self.kernel)
        else:
            y = math.tensordot(inputs, self.kernel, 1)
        return activate(self.activation, y if self.bias is None else nn.bias_add(y, self.bias))


dense = as_function(Dense)


@with_settings
class Dropout(Configured):
    """`nn.dropout` if it is called with a true `training`, which may be a tensor."""

    rate: TensorInput = 0.5
    noise_shape: Nest = None
    seed: int | None = None
    name: str | None = None

    def call(self, inputs: Tensor, training: TensorInput | None = False) -> Tensor:
        outputs: Tensor = by_phase(
            training,
            lambda: nn.dropout(inputs, None, self.noise_shape, self.seed, rate=self.rate),
            lambda: identity(inputs),
        )
        return outputs


def dropout(
    inputs: TensorInput,
    rate: TensorInput = 0.5,
    noise_shape: Nest = None,
    seed: int | None = None,
    training: TensorInput | None = False,
    name: str | None = None,
) -> Tensor:
    """`nn.dropout` if `training`, which may be a tensor, is true. Otherwise the inputs."""
    outputs: Tensor = Dropout(rate, noise_shape, seed, name)(convert_to_tensor(inputs), training)
    return outputs


@with_settings
class Flatten(Configured):
    """Each item of a batch as a vector. The channels vary fastest in it, wherever they were."""

    data_format: str | None = None
    name: str | None = None

    def call(self, inputs: Tensor) -> Tensor:
        rank = inputs.shape.with_rank_at_least(1).rank
        if layout(self.data_format or "channels_last", 1) == "NCW" and len(inputs.shape) > 2:
            inputs = arrays.transpose(inputs, [0, *range(2, len(inputs.shape)), 1])
        width = inputs.shape[1:].num_elements() if rank else None
        return arrays.reshape(inputs, [-1, width] if width else [dimension(inputs, 0), -1])


def flatten(
    inputs: TensorInput, name: str | None = None, data_format: str = "channels_last"
) -> Tensor:
    """Each item of a batch as a vector."""
    outputs: Tensor = Flatten(data_format, name)(convert_to_tensor(inputs))
    return outputs
