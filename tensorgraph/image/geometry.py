"""Flipping, cropping, padding and resizing one HWC image, or a batch of them."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np

from tensorgraph.builder import build, convert_to_tensor
from tensorgraph.builder.scopes import control_dependencies, op_scope
from tensorgraph.control_flow import cond
from tensorgraph.debugging import assert_less_equal
from tensorgraph.errors import GraphError, ShapeError
from tensorgraph.graph import Tensor, TensorInput
from tensorgraph.ops import arrays, math
from tensorgraph.ops.arrays.sizes import dimension
from tensorgraph.ops.basics import cast
from tensorgraph.ops.image import resampling
from tensorgraph.ops.random import random_uniform
from tensorgraph.values import dtypes


class ResizeMethod:
    """The methods of `resize`. It also takes "bilinear", "nearest", "bicubic" and "area"."""

    BILINEAR, NEAREST_NEIGHBOR, BICUBIC, AREA = range(4)


_RESIZERS: dict[int | str, Callable[..., Tensor]] = {
    "bilinear": resampling.resize_bilinear,
    "nearest": resampling.resize_nearest_neighbor,
    "bicubic": resampling.resize_bicubic,
    "area": resampling.resize_area,
}
_RESIZERS |= dict(enumerate(_RESIZERS.values()))


def as_images(image: TensorInput) -> Tensor:
    """A tensor of rank 3 or 4. One of unknown rank must turn out to be a single image."""
    x = convert_to_tensor(image, name="image")
    if x.shape.rank not in (None, 3, 4):
        raise ShapeError(f"Expected `[height, width, channels]` or a batch of that, but got {x!r}.")
    return arrays.ensure_shape(x, [None] * 3) if x.shape.rank is None else x


def _area(x: Tensor) -> Tensor:
    return arrays.shape(x)[-3:-1]


def _around(x: Tensor, pair: TensorInput, other: int) -> Tensor:
    """A number for each axis of `x`: `pair` for its height and width, and `other` for the rest."""
    return arrays.concat([np.full(len(x.shape) - 3, other, "int32"), pair, [other]], 0)


def _crop(x: Tensor, offsets: TensorInput, size: TensorInput) -> Tensor:
    return arrays.slice(x, _around(x, offsets, 0), _around(x, size, -1))


def _pad(x: Tensor, before: TensorInput, after: TensorInput) -> Tensor:
    return arrays.pad(x, arrays.stack([_around(x, before, 0), _around(x, after, 0)], 1))


def _pair(height: TensorInput, width: TensorInput) -> Tensor:
    return convert_to_tensor([height, width], dtypes.int32)


def flip_left_right(image: TensorInput) -> Tensor:
    """The columns in reverse."""
    with op_scope(None, "flip_left_right", image):
        return arrays.reverse(as_images(image), [-2])


def flip_up_down(image: TensorInput) -> Tensor:
    """The rows in reverse."""
    with op_scope(None, "flip_up_down", image):
        return arrays.reverse(as_images(image), [-3])


def random_flip_left_right(image: TensorInput, seed: int | None = None) -> Tensor:
    """`flip_left_right` for each image with a chance of one half."""
    return _random_flip(image, -2, seed, "random_flip_left_right")


def random_flip_up_down(image: TensorInput, seed: int | None = None) -> Tensor:
    """`flip_up_down` for each image with a chance of one half."""
    return _random_flip(image, -3, seed, "random_flip_up_down")


def _random_flip(image: TensorInput, axis: int, seed: int | None, name: str) -> Tensor:
    with op_scope(None, name, image):
        x = as_images(image)
        draws = random_uniform(arrays.shape(x)[:-3], seed=seed)
        # TensorFlow reads a draw the other way round for a batch, and a seed must give the same.
        flips = draws < 0.5 if x.shape.rank == 3 else draws > 0.5
        return arrays.where(flips, arrays.reverse(x, [axis]), x)


def transpose(image: TensorInput, name: str | None = None) -> Tensor:
    """The rows as columns."""
    with op_scope(name, "transpose", image) as scope:
        x = as_images(image)
        return arrays.transpose(x, [1, 0, 2] if x.shape.rank == 3 else [0, 2, 1, 3], scope)


def rot90(image: TensorInput, k: TensorInput = 1, name: str | None = None) -> Tensor:
    """The image turned counterclockwise by `k` right angles."""
    with op_scope(name, "rot90", image, k):
        x, turns = as_images(image), convert_to_tensor(k, dtypes.int32) % 4

        def choose(condition: Tensor, change: Callable[[Tensor], Tensor], x: Tensor) -> Tensor:
            if condition.fact.constant is not None:
                return change(x) if condition.fact.constant else x
            return convert_to_tensor(cond(condition, lambda: change(x), lambda: x))

        x = choose(turns >= 2, lambda x: arrays.reverse(x, [-3, -2]), x)
        return choose(math.equal(turns % 2, 1), lambda x: transpose(flip_left_right(x)), x)


def crop_to_bounding_box(
    image: TensorInput,
    offset_height: TensorInput,
    offset_width: TensorInput,
    target_height: TensorInput,
    target_width: TensorInput,
) -> Tensor:
    """The part of the target's size whose top left corner is at the offsets."""
    with op_scope(None, "crop_to_bounding_box", image):
        return _crop(
            as_images(image), _pair(offset_height, offset_width), _pair(target_height, target_width)
        )


def pad_to_bounding_box(
    image: TensorInput,
    offset_height: TensorInput,
    offset_width: TensorInput,
    target_height: TensorInput,
    target_width: TensorInput,
) -> Tensor:
    """Zeros of the target's size, with the image's top left corner at the offsets."""
    with op_scope(None, "pad_to_bounding_box", image):
        x, before, size = (
            as_images(image),
            _pair(offset_height, offset_width),
            _pair(target_height, target_width),
        )
        return _crop(_pad(x, before, size - before - _area(x)), [0, 0], size)


def resize_with_crop_or_pad(
    image: TensorInput, target_height: TensorInput, target_width: TensorInput
) -> Tensor:
    """Reach the target's size by cutting off or adding zeros, equally on both sides."""
    with op_scope(None, "resize_image_with_crop_or_pad", image):
        x, size = as_images(image), _pair(target_height, target_width)
        lack, excess = math.maximum(size - _area(x), 0), math.maximum(_area(x) - size, 0)
        return _crop(_pad(x, lack // 2, lack - lack // 2), excess // 2, size)


def central_crop(image: TensorInput, central_fraction: TensorInput) -> Tensor:
    """The middle of the image, with this fraction of its height and of its width."""
    if isinstance(central_fraction, int | float) and not 0 < central_fraction <= 1:
        raise GraphError(f"`central_fraction` must be in (0, 1], but is {central_fraction}.")
    with op_scope(None, "central_crop", image, central_fraction):
        x = as_images(image)

        def margin(side: int | Tensor) -> Tensor:
            # TensorFlow rounds the fraction to float32 if the side is unknown. It can cost a pixel.
            dtype = dtypes.float64 if isinstance(side, int) else dtypes.float32
            fraction = convert_to_tensor(central_fraction, preferred_dtype=dtype)
            whole = cast(side, dtypes.float64)
            return cast((whole - whole * cast(fraction, dtypes.float64)) / 2, dtypes.int32)

        margins = arrays.stack([margin(dimension(x, axis)) for axis in (-3, -2)])
        return _crop(x, margins, _area(x) - 2 * margins)


def random_crop(
    value: TensorInput, size: TensorInput, seed: int | None = None, name: str | None = None
) -> Tensor:
    """A slice of any tensor at a random place. `size` has an entry for each axis."""
    with op_scope(name, "random_crop", value, size) as scope:
        x, size = convert_to_tensor(value), convert_to_tensor(size, dtypes.int32)
        with control_dependencies(
            [assert_less_equal(size, arrays.shape(x), message="The crop is too large")]
        ):
            places = arrays.shape(x) - size + 1
        draws = random_uniform(arrays.shape(size), 0, dtypes.int32.max, dtypes.int32, seed)
        return arrays.slice(x, draws % places, size, scope)


def resize(
    images: TensorInput,
    size: TensorInput,
    method: int | str = ResizeMethod.BILINEAR,
    align_corners: bool = False,
    preserve_aspect_ratio: bool = False,
    name: str | None = None,
) -> Tensor:
    """Resize to a height and a width, or with `preserve_aspect_ratio`, to fit within them.

    The result is float32, unless the method is the nearest neighbour or the size is already right.
    As in TF1, pixels lie at the corners of their squares; `resize_bilinear` can centre them.
    """
    if method not in _RESIZERS:
        raise GraphError(f"`method` must be one of {list(_RESIZERS)}, but is {method!r}.")
    with op_scope(name, "resize", images, size):
        x, size = as_images(images), convert_to_tensor(size, dtypes.int32, "size")
        if preserve_aspect_ratio:
            area = cast(_area(x), dtypes.float32)
            scales = cast(size, dtypes.float32) / area
            size = cast(math.round(math.minimum(scales[0], scales[1]) * area), dtypes.int32)
        if (
            size.fact.constant is not None
            and x.shape.as_list()[-3:-1] == size.fact.constant.tolist()
        ):
            return x
        if x.shape.rank == 4:
            return _RESIZERS[method](x, size, align_corners)
        return arrays.squeeze(_RESIZERS[method](arrays.expand_dims(x, 0), size, align_corners), [0])


def resize_image_with_pad(
    image: TensorInput,
    target_height: TensorInput,
    target_width: TensorInput,
    method: int | str = ResizeMethod.BILINEAR,
    align_corners: bool = False,
) -> Tensor:
    """`resize` to fit the target's size without distortion, and fill the rest with zeros."""
    with op_scope(None, "resize_image_with_pad", image):
        x = as_images(image)
        area, target = (
            cast(pair, dtypes.float32) for pair in (_area(x), _pair(target_height, target_width))
        )
        ratios = area / target
        fitted = area / math.maximum(ratios[0], ratios[1])
        top, left = arrays.unstack(cast((target - fitted) / 2, dtypes.int32))
        x = resize(x, cast(fitted, dtypes.int32), method, align_corners)
        return pad_to_bounding_box(x, top, left, target_height, target_width)


def extract_patches(
    images: TensorInput,
    sizes: Sequence[int],
    strides: Sequence[int],
    rates: Sequence[int],
    padding: str,
    name: str | None = None,
) -> Tensor:
    """The pixels of each window of NHWC images, side by side in the channels."""
    return build(
        "ExtractImagePatches",
        images,
        ksizes=sizes,
        strides=strides,
        rates=rates,
        padding=padding,
        name=name,
    )


def extract_glimpse(
    input: TensorInput,
    size: TensorInput,
    offsets: TensorInput,
    centered: bool = True,
    normalized: bool = True,
    uniform_noise: bool = True,
    name: str | None = None,
) -> Tensor:
    """A window around a point of each NHWC image. What lies outside the image is noise."""
    attrs = {"centered": centered, "normalized": normalized, "uniform_noise": uniform_noise}
    return build("ExtractGlimpse", input, size, offsets, name=name, **attrs)
