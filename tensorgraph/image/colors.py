"""Pixel types, colour spaces and adjustments. Floats run up to 1, and integers to their limit."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from tensorgraph.builder import build, convert_alike, convert_to_tensor
from tensorgraph.builder.scopes import op_scope
from tensorgraph.errors import DTypeError, GraphError
from tensorgraph.graph import Tensor, TensorInput
from tensorgraph.ops import arrays, math
from tensorgraph.ops.basics import cast
from tensorgraph.ops.random import random_uniform
from tensorgraph.values import dtypes
from tensorgraph.values.dtypes import DTypeLike, as_dtype

# Rows for luma and the two chromas, in terms of red, green and blue.
_YUV = np.array(
    [
        [0.299, 0.587, 0.114],
        [-0.14714119, -0.28886916, 0.43601035],
        [0.61497538, -0.51496512, -0.10001026],
    ]
)
_YIQ = np.array(
    [
        [0.299, 0.587, 0.114],
        [0.59590059, -0.27455667, -0.32134392],
        [0.2115, -0.52273617, 0.31119955],
    ]
)


def convert_image_dtype(
    image: TensorInput, dtype: DTypeLike, saturate: bool = False, name: str | None = None
) -> Tensor:
    """Cast and rescale pixels. With `saturate`, those out of range are clipped and do not wrap."""
    with op_scope(name, "convert_image", image) as scope:
        x, new = convert_to_tensor(image), as_dtype(dtype)
        old = x.dtype
        if not all(dtype.is_floating or dtype.is_integer for dtype in (old, new)):
            raise DTypeError(f"Pixels are integers or floats, so {x!r} cannot become {new}.")
        if old is new or (old.is_floating and new.is_floating):
            return cast(x, new, scope)
        if new.is_floating:
            return math.multiply(cast(x, new), 1 / old.max, scope)
        narrow = math.saturate_cast if saturate else cast
        if old.is_floating:
            return narrow(x * (new.max + 0.5), new, scope)
        if old.max > new.max:
            return narrow(x // ((old.max + 1) // (new.max + 1)), new, scope)
        return math.multiply(narrow(x, new), (new.max + 1) // (old.max + 1), scope)


def _adjust(image: TensorInput, name: str, change: Callable[[Tensor], Tensor]) -> Tensor:
    """Apply a function of float pixels to an image of any dtype."""
    with op_scope(name, name, image):
        x = convert_to_tensor(image)
        floats = x if x.dtype is dtypes.float16 else convert_image_dtype(x, dtypes.float32)
        return convert_image_dtype(change(floats), x.dtype, saturate=True)


def adjust_brightness(image: TensorInput, delta: TensorInput) -> Tensor:
    """Add `delta`, on the scale of 0 to 1."""
    return _adjust(image, "adjust_brightness", lambda x: x + cast(delta, x.dtype))


def adjust_contrast(images: TensorInput, contrast_factor: TensorInput) -> Tensor:
    """Scale each channel's distances from its mean."""
    return _adjust(
        images, "adjust_contrast", lambda x: build("AdjustContrastv2", x, contrast_factor)
    )


def adjust_gamma(image: TensorInput, gamma: TensorInput = 1, gain: TensorInput = 1) -> Tensor:
    """`gain * image ** gamma`, on the scale of 0 to 1."""
    return _adjust(image, "adjust_gamma", lambda x: x**gamma * gain)


def adjust_hue(image: TensorInput, delta: TensorInput, name: str | None = None) -> Tensor:
    """Turn the hue of RGB pixels by `delta` of a circle."""
    return _adjust(image, name or "adjust_hue", lambda x: build("AdjustHue", x, delta))


def adjust_saturation(
    image: TensorInput, saturation_factor: TensorInput, name: str | None = None
) -> Tensor:
    """Scale the saturation of RGB pixels."""
    return _adjust(
        image,
        name or "adjust_saturation",
        lambda x: build("AdjustSaturation", x, saturation_factor),
    )


def _draw(image: TensorInput, low: float, high: float, seed: int | None) -> Tensor:
    if low > high:
        raise GraphError(f"Cannot draw an adjustment between {low} and {high}.")
    with op_scope(None, "random_adjustment", image):
        return random_uniform([], low, high, seed=seed)


def random_brightness(image: TensorInput, max_delta: float, seed: int | None = None) -> Tensor:
    """`adjust_brightness` by up to `max_delta` either way."""
    return adjust_brightness(image, _draw(image, -max_delta, max_delta, seed))


def random_contrast(
    image: TensorInput, lower: float, upper: float, seed: int | None = None
) -> Tensor:
    """`adjust_contrast` by a factor between `lower` and `upper`."""
    return adjust_contrast(image, _draw(image, lower, upper, seed))


def random_hue(image: TensorInput, max_delta: float, seed: int | None = None) -> Tensor:
    """`adjust_hue` by up to `max_delta` either way."""
    return adjust_hue(image, _draw(image, -max_delta, max_delta, seed))


def random_saturation(
    image: TensorInput, lower: float, upper: float, seed: int | None = None
) -> Tensor:
    """`adjust_saturation` by a factor between `lower` and `upper`."""
    return adjust_saturation(image, _draw(image, lower, upper, seed))


def per_image_standardization(image: TensorInput) -> Tensor:
    """Each image as float32, with a mean of 0 and, unless it is nearly flat, a variance of 1."""
    with op_scope(None, "per_image_standardization", image) as scope:
        x, axes = cast(image, dtypes.float32), [-3, -2, -1]
        centered = x - math.reduce_mean(x, axes, True)
        least = 1 / cast(math.reduce_prod(arrays.shape(x)[-3:]), x.dtype)
        variance = math.maximum(math.reduce_mean(math.square(centered), axes, True), least)
        return math.truediv(centered, math.sqrt(variance), scope)


def _mix(images: TensorInput, rows: ArrayLike, name: str) -> Tensor:
    with op_scope(name, name, images):
        x, weights = convert_alike(images, np.transpose(rows).tolist())
        return math.tensordot(x, weights, 1)


def rgb_to_grayscale(images: TensorInput, name: str | None = None) -> Tensor:
    """One channel of luma, in the same dtype."""
    return _adjust(
        images, name or "rgb_to_grayscale", lambda x: _mix(x, [[0.2989, 0.587, 0.114]], "luma")
    )


def grayscale_to_rgb(images: TensorInput, name: str | None = None) -> Tensor:
    """The only channel, three times."""
    with op_scope(name, "grayscale_to_rgb", images) as scope:
        return arrays.stack([arrays.squeeze(images, [-1])] * 3, -1, scope)


def rgb_to_yuv(images: TensorInput) -> Tensor:
    """Float RGB pixels as YUV."""
    return _mix(images, _YUV, "rgb_to_yuv")


def yuv_to_rgb(images: TensorInput) -> Tensor:
    """The inverse of `rgb_to_yuv`."""
    return _mix(images, np.linalg.inv(_YUV), "yuv_to_rgb")


def rgb_to_yiq(images: TensorInput) -> Tensor:
    """Float RGB pixels as YIQ."""
    return _mix(images, _YIQ, "rgb_to_yiq")


def yiq_to_rgb(images: TensorInput) -> Tensor:
    """The inverse of `rgb_to_yiq`."""
    return _mix(images, np.linalg.inv(_YIQ), "yiq_to_rgb")
