"""Convolution layers: plain, separable and transposed."""

from __future__ import annotations

from typing import ClassVar

from tensorgraph import nn
from tensorgraph.graph import Tensor
from tensorgraph.layers.settings import (
    Configured,
    Sizes,
    as_function,
    layout,
    per_axis,
    with_settings,
)
from tensorgraph.nn.base_layer import Activation, Regularizer, Unary, activate, known_size
from tensorgraph.ops import arrays
from tensorgraph.ops.arrays.sizes import dimension
from tensorgraph.values.tensor_shape import TensorShape
from tensorgraph.variables.variable_scope import InitializerLike


@with_settings
class _Windowed(Configured):
    """The settings with which all convolutions begin, and the bias and activation after each."""

    filters: int
    kernel_size: Sizes
    strides: Sizes = 1
    padding: str = "valid"
    data_format: str = "channels_last"

    _rank: ClassVar[int]

    def build(self, input_shape: TensorShape) -> None:
        self._layout = layout(self.data_format, self._rank)
        self._window = per_axis(self.kernel_size, self._rank, "kernel_size")
        self._steps = per_axis(self.strides, self._rank, "strides")
        self._rates = per_axis(getattr(self, "dilation_rate", 1), self._rank, "dilation_rate")
        channels = known_size(input_shape.with_rank(self._rank + 2), self._layout.index("C"), self)
        self._add_kernels(channels, int(self.filters))
        self.bias = self._add("bias", [int(self.filters)]) if vars(self)["use_bias"] else None

    def call(self, inputs: Tensor) -> Tensor:
        padding = self.padding.upper()
        if padding == "CAUSAL" and self._rank == 1:
            before = self._rates[0] * (self._window[0] - 1)
            amounts = [[before * (axis == "W"), 0] for axis in self._layout]
            inputs, padding = arrays.pad(inputs, amounts), "VALID"
        y = self._convolve(inputs, padding)
        if self.bias is not None:
            y = nn.bias_add(y, self.bias, "NHWC" if self._layout.endswith("C") else "NCHW")
        return activate(vars(self)["activation"], y)

    def _add_kernels(self, channels: int, filters: int) -> None:
        raise NotImplementedError

    def _convolve(self, inputs: Tensor, padding: str) -> Tensor:
        raise NotImplementedError


@with_settings
class _Plain(_Windowed):
    dilation_rate: Sizes = 1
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

    def _add_kernels(self, channels: int, filters: int) -> None:
        self.kernel = self._add("kernel", [*self._window, channels, filters])

    def _convolve(self, inputs: Tensor, padding: str) -> Tensor:
        settings = padding, self._steps, self._rates
        return nn.convolution(inputs, self.kernel, *settings, data_format=self._layout)


@with_settings
class _Separable(_Windowed):
    dilation_rate: Sizes = 1
    depth_multiplier: int = 1
    activation: Activation = None
    use_bias: bool = True
    depthwise_initializer: InitializerLike | None = None
    pointwise_initializer: InitializerLike | None = None
    bias_initializer: InitializerLike | None = "zeros"
    depthwise_regularizer: Regularizer | None = None
    pointwise_regularizer: Regularizer | None = None
    bias_regularizer: Regularizer | None = None
    activity_regularizer: Regularizer | None = None
    depthwise_constraint: Unary | None = None
    pointwise_constraint: Unary | None = None
    bias_constraint: Unary | None = None
    trainable: bool = True
    name: str | None = None
    reuse: object = None

    def _add_kernels(self, channels: int, filters: int) -> None:
        spread = [*self._window, channels, self.depth_multiplier]
        mixed = [*[1] * self._rank, channels * self.depth_multiplier, filters]
        self.depthwise_kernel = self._add("depthwise", spread, "depthwise_kernel")
        self.pointwise_kernel = self._add("pointwise", mixed, "pointwise_kernel")

    def _convolve(self, inputs: Tensor, padding: str) -> Tensor:
        order, kernels = layout(self.data_format, 2), (self.depthwise_kernel, self.pointwise_kernel)
        if self._rank == 2:
            return nn.separable_conv2d(
                inputs, *kernels, self._steps, padding, self._rates, None, order
            )
        # A sequence is an image of one row. The kernel wants equal strides along both axes.
        images = arrays.expand_dims(inputs, axis := order.index("H"))
        depthwise, pointwise = (arrays.expand_dims(kernel, 0) for kernel in kernels)
        settings = self._steps * 2, padding, [1, *self._rates]
        y = nn.separable_conv2d(images, depthwise, pointwise, *settings, data_format=order)
        return arrays.squeeze(y, [axis])


@with_settings
class _Transposed(_Windowed):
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

    def _add_kernels(self, channels: int, filters: int) -> None:
        self.kernel = self._add("kernel", [*self._window, filters, channels])

    def _convolve(self, inputs: Tensor, padding: str) -> Tensor:
        shape = [dimension(inputs, axis) for axis in range(self._rank + 2)]
        shape[self._layout.index("C")] = int(self.filters)
        for letter, size, step in zip("DHW"[-self._rank :], self._window, self._steps):
            axis = self._layout.index(letter)
            shape[axis] = shape[axis] * step + (max(size - step, 0) if padding == "VALID" else 0)
        transpose = nn.conv2d_transpose if self._rank == 2 else nn.conv3d_transpose
        return transpose(inputs, self.kernel, shape, self._steps, padding, self._layout)


class Conv1D(_Plain):
    """A convolution of sequences, with a bias and an activation. `padding` may also be "causal"."""

    _rank = 1


class Conv2D(_Plain):
    """A convolution of images, with a bias and an activation. `padding` is "valid" or "same"."""

    _rank = 2


class Conv3D(_Plain):
    """A convolution of volumes, with a bias and an activation."""

    _rank = 3


class SeparableConv1D(_Separable):
    """A convolution of each channel of sequences, and then one that mixes the channels."""

    _rank = 1


class SeparableConv2D(_Separable):
    """A convolution of each channel of images, and then one that mixes the channels."""

    _rank = 2


class Conv2DTranspose(_Transposed):
    """A transposed convolution, which makes images `strides` times as large."""

    _rank = 2


class Conv3DTranspose(_Transposed):
    """A transposed convolution, which makes volumes `strides` times as large."""

    _rank = 3


conv1d, conv2d, conv3d = as_function(Conv1D), as_function(Conv2D), as_function(Conv3D)
separable_conv1d, separable_conv2d = as_function(SeparableConv1D), as_function(SeparableConv2D)
conv2d_transpose, conv3d_transpose = as_function(Conv2DTranspose), as_function(Conv3DTranspose)
