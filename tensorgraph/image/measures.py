"""Edges and smoothness of images, and how alike two are."""

from __future__ import annotations

import numpy as np

from tensorgraph.builder import convert_to_tensor
from tensorgraph.builder.scopes import op_scope
from tensorgraph.graph import Tensor, TensorInput
from tensorgraph.image.colors import convert_image_dtype
from tensorgraph.image.geometry import as_images
from tensorgraph.ops import arrays, math
from tensorgraph.ops.arrays.sizes import dimension
from tensorgraph.ops.basics import cast
from tensorgraph.ops.nn.convolution import depthwise_conv2d
from tensorgraph.values import dtypes

_IMAGE_AXES = [-3, -2, -1]


def _steps(x: Tensor) -> tuple[Tensor, Tensor]:
    return x[..., 1:, :, :] - x[..., :-1, :, :], x[..., 1:, :] - x[..., :-1, :]


def total_variation(images: TensorInput, name: str | None = None) -> Tensor:
    """For each image, the sum of the absolute differences of neighbouring pixels."""
    with op_scope(name, "total_variation", images):
        down, right = (math.reduce_sum(math.abs(d), _IMAGE_AXES) for d in _steps(as_images(images)))
        return down + right


def image_gradients(image: TensorInput) -> tuple[Tensor, Tensor]:
    """The step from each pixel of NHWC images to the one below, and to the one on its right."""
    with op_scope(None, "image_gradients", image):
        down, right = _steps(convert_to_tensor(image))
        none, last = [0, 0], [0, 1]
        return arrays.pad(down, [none, last, none, none]), arrays.pad(
            right, [none, none, last, none]
        )


def _filter(x: Tensor, kernels: TensorInput) -> Tensor:
    """Each channel correlated with each of `[height, width, count]` kernels, without padding."""
    taps = arrays.expand_dims(cast(kernels, x.dtype), 2)
    return depthwise_conv2d(x, arrays.tile(taps, [1, 1, dimension(x, -1), 1]), 1, "VALID")


def sobel_edges(image: TensorInput) -> Tensor:
    """The vertical and the horizontal Sobel derivative of NHWC images, along a new last axis."""
    with op_scope(None, "sobel_edges", image):
        x, down = convert_to_tensor(image), np.outer([-1, 0, 1], [1, 2, 1])
        padded = arrays.pad(x, [[0, 0], [1, 1], [1, 1], [0, 0]], "REFLECT")
        edges = _filter(padded, np.stack([down, down.T], -1))
        return arrays.reshape(edges, arrays.concat([arrays.shape(x), [2]], 0))


def _as_floats(a: TensorInput, b: TensorInput, max_val: TensorInput) -> list[Tensor]:
    a, b = convert_to_tensor(a), convert_to_tensor(b)
    if a.shape.rank and b.shape.rank:
        a.shape[-3:].assert_is_compatible_with(b.shape[-3:])
    return [convert_image_dtype(x, dtypes.float32) for x in (a, b, cast(max_val, a.dtype))]


def psnr(a: TensorInput, b: TensorInput, max_val: TensorInput, name: str | None = None) -> Tensor:
    """The peak signal-to-noise ratio of each pair of images, in decibels."""
    with op_scope(name, "PSNR", a, b):
        x, y, peak = _as_floats(a, b, max_val)
        noise = math.reduce_mean(math.squared_difference(x, y), _IMAGE_AXES)
        return (2 * math.log(peak) - math.log(noise)) * float(10 / np.log(10))


def ssim(
    img1: TensorInput,
    img2: TensorInput,
    max_val: TensorInput,
    filter_size: int = 11,
    filter_sigma: float = 1.5,
    k1: float = 0.01,
    k2: float = 0.03,
    return_index_map: bool = False,
) -> Tensor:
    """The structural similarity of each pair of images (Wang et al., 2004), or of each window."""
    bell = np.exp(-0.5 * ((np.arange(filter_size) - (filter_size - 1) / 2) / filter_sigma) ** 2)
    window = np.outer(bell, bell)[..., None] / bell.sum() ** 2

    def local_mean(x: Tensor) -> Tensor:
        flat = _filter(
            arrays.reshape(x, [-1, *(dimension(x, axis) for axis in _IMAGE_AXES)]), window
        )
        return arrays.reshape(
            flat, arrays.concat([arrays.shape(x)[:-3], arrays.shape(flat)[1:]], 0)
        )

    with op_scope(None, "SSIM", img1, img2):
        x, y, peak = _as_floats(img1, img2, max_val)
        c1, c2 = math.square(k1 * peak), math.square(k2 * peak)
        mx, my = local_mean(x), local_mean(y)
        cross, squares = 2 * mx * my, mx * mx + my * my
        structure = (2 * local_mean(x * y) - cross + c2) / (
            local_mean(x * x + y * y) - squares + c2
        )
        index = (cross + c1) / (squares + c1) * structure
        return math.reduce_mean(index, -1 if return_index_map else _IMAGE_AXES)
