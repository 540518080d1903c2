"""Decoding and encoding image files."""

from __future__ import annotations

from tensorgraph.builder import build
from tensorgraph.graph import Tensor, TensorInput
from tensorgraph.ops.rules.gradients import no_gradient
from tensorgraph.ops.rules.shape_tables import signatures
from tensorgraph.registry.rules import Node, shape_rule
from tensorgraph.values import dtypes, shapes
from tensorgraph.values.dtypes import DTypeLike
from tensorgraph.values.shapes import Shape

_DECODERS = "DecodeJpeg DecodePng DecodeBmp DecodeJxl DecodeWebP DecodeImage DecodeAndCropJpeg"


def decode_jpeg(
    contents: TensorInput,
    channels: int = 0,
    ratio: int = 1,
    fancy_upscaling: bool = True,
    try_recover_truncated: bool = False,
    acceptable_fraction: float = 1,
    dct_method: str = "",
    name: str | None = None,
) -> Tensor:
    """The `[height, width, channels]` bytes of a JPEG file, made smaller by `ratio`.

    `channels` is 1 for grey, 3 for RGB, or 0 for what the file has.
    """
    return build(
        "DecodeJpeg",
        contents,
        channels=channels,
        ratio=ratio,
        fancy_upscaling=fancy_upscaling,
        try_recover_truncated=try_recover_truncated,
        acceptable_fraction=acceptable_fraction,
        dct_method=dct_method,
        name=name,
    )


def decode_png(
    contents: TensorInput,
    channels: int = 0,
    dtype: DTypeLike = dtypes.uint8,
    name: str | None = None,
) -> Tensor:
    """The `[height, width, channels]` pixels of a PNG file; 0 channels means what the file has."""
    return build("DecodePng", contents, channels=channels, dtype=dtype, name=name)


def encode_png(image: TensorInput, compression: int = -1, name: str | None = None) -> Tensor:
    """A PNG file for each `[height, width, channels]` image. `compression` is zlib's level."""
    return build("EncodePng", image, compression=compression, name=name)


def encode_jpeg(
    image: TensorInput,
    format: str = "",
    quality: int = 95,
    progressive: bool = False,
    optimize_size: bool = False,
    chroma_downsampling: bool = True,
    density_unit: str = "in",
    x_density: int = 300,
    y_density: int = 300,
    xmp_metadata: str = "",
    name: str | None = None,
) -> Tensor:
    """A JPEG file of `[height, width, channels]` bytes. `quality` goes from 0 to 100."""
    return build(
        "EncodeJpeg",
        image,
        format=format,
        quality=quality,
        progressive=progressive,
        optimize_size=optimize_size,
        chroma_downsampling=chroma_downsampling,
        density_unit=density_unit,
        x_density=x_density,
        y_density=y_density,
        xmp_metadata=xmp_metadata,
        name=name,
    )


@shape_rule(_DECODERS)
def _decoded(node: Node) -> Shape:
    node.inputs[0].with_rank(0)
    if node.attrs.get("expand_animations"):
        return None
    channels = node.attrs["channels"] if node.attrs["channels"] > 0 else None
    if node.type == "DecodeAndCropJpeg":
        shapes.merge(node.inputs[1].shape, (4,))
        return (*(node.inputs[1].as_shape() or [None] * 4)[2:], channels)
    return (*[None] * (3 if node.type == "DecodeWebP" else 2), channels)


signatures(
    {
        "[] -> [?, ?, ?, 3]": "DecodeGif",
        "[] -> [3]": "ExtractJpegShape",
        "[?, ?, ?] -> []": "EncodeJpeg EncodeJpegVariableQuality",
        "[*b, ?, ?, ?] -> [*b]": "EncodePng",
    }
)
no_gradient(_DECODERS, "DecodeGif ExtractJpegShape EncodeJpeg EncodeJpegVariableQuality EncodePng")
