"""Decoding image files of any format, and the losses of JPEG."""

from __future__ import annotations

from tensorgraph.builder import build, convert_to_tensor
from tensorgraph.builder.scopes import op_scope
from tensorgraph.graph import Tensor, TensorInput
from tensorgraph.image.colors import convert_image_dtype
from tensorgraph.ops import math
from tensorgraph.ops.random import random_uniform
from tensorgraph.values import dtypes
from tensorgraph.values.dtypes import DTypeLike, as_dtype


def decode_image(
    contents: TensorInput,
    channels: int | None = None,
    dtype: DTypeLike = dtypes.uint8,
    name: str | None = None,
    expand_animations: bool = True,
) -> Tensor:
    """The pixels of a JPEG, PNG, BMP or GIF file.

    A GIF gives all of its frames, so the rank is known only without `expand_animations`.
    """
    native = dtype if as_dtype(dtype) in (dtypes.uint8, dtypes.float32) else dtypes.uint16
    with op_scope(name, "decode_image", contents):
        pixels = build(
            "DecodeImage",
            contents,
            channels=channels,
            dtype=native,
            expand_animations=expand_animations,
        )
        return convert_image_dtype(pixels, dtype)


def decode_gif(contents: TensorInput, name: str | None = None) -> Tensor:
    """The `[frames, height, width, 3]` bytes of a GIF file."""
    return build("DecodeGif", contents, name=name)


def decode_bmp(contents: TensorInput, channels: int = 0, name: str | None = None) -> Tensor:
    """The `[height, width, channels]` bytes of a BMP file."""
    return build("DecodeBmp", contents, channels=channels, name=name)


def decode_and_crop_jpeg(
    contents: TensorInput,
    crop_window: TensorInput,
    channels: int = 0,
    *,
    dct_method: str = "",
    name: str | None = None,
) -> Tensor:
    """`decode_jpeg` of only the part `[top, left, height, width]`."""
    return build(
        "DecodeAndCropJpeg",
        contents,
        crop_window,
        channels=channels,
        dct_method=dct_method,
        name=name,
    )


def extract_jpeg_shape(
    contents: TensorInput, output_type: DTypeLike = dtypes.int32, name: str | None = None
) -> Tensor:
    """The shape that `decode_jpeg` would give, from the file's header."""
    return build("ExtractJpegShape", contents, output_type=output_type, name=name)


def is_jpeg(contents: TensorInput, name: str | None = None) -> Tensor:
    """Whether the bytes start as a JPEG file does."""
    with op_scope(name, "is_jpeg", contents) as scope:
        return math.equal(build("Substr", contents, 0, 3), b"\xff\xd8\xff", scope)


def adjust_jpeg_quality(
    image: TensorInput, jpeg_quality: TensorInput, dct_method: str = "", name: str | None = None
) -> Tensor:
    """One image after a round trip through JPEG, at a quality from 0 to 100."""
    with op_scope(name, "adjust_jpeg_quality", image, jpeg_quality):
        x = convert_to_tensor(image)
        file = build(
            "EncodeJpegVariableQuality", convert_image_dtype(x, dtypes.uint8, True), jpeg_quality
        )
        pixels = build("DecodeJpeg", file, channels=x.shape.as_list()[-1], dct_method=dct_method)
        return convert_image_dtype(pixels, x.dtype, saturate=True)


def random_jpeg_quality(
    image: TensorInput, min_jpeg_quality: int, max_jpeg_quality: int, seed: int | None = None
) -> Tensor:
    """`adjust_jpeg_quality` at a quality from the first bound to just below the second."""
    with op_scope(None, "random_jpeg_quality", image):
        return adjust_jpeg_quality(
            image, random_uniform([], min_jpeg_quality, max_jpeg_quality, dtypes.int32, seed)
        )
