"""Resizing, cropping and warping."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from tensorgraph.builder import build
from tensorgraph.graph import Operation, Tensor, TensorInput
from tensorgraph.ops import arrays, math
from tensorgraph.ops.rules.backprop_kernels import build_like
from tensorgraph.ops.rules.gradients import Gradients, gradient_rule, no_gradient
from tensorgraph.ops.rules.partial_values import spelled_shape
from tensorgraph.ops.rules.shape_tables import signatures
from tensorgraph.registry.rules import Node, shape_rule
from tensorgraph.registry.traits import op_traits
from tensorgraph.values import dtypes, shapes
from tensorgraph.values.facts import Fact
from tensorgraph.values.shapes import Shape


def resize_bilinear(
    images: TensorInput,
    size: TensorInput,
    align_corners: bool = False,
    name: str | None = None,
    half_pixel_centers: bool = False,
) -> Tensor:
    """Resize NHWC images to `size`, a height and a width, as float32.

    With `align_corners`, the corner pixels keep their values. With `half_pixel_centers`, a pixel
    is taken to lie in the middle of its square, as in most other libraries.
    """
    attrs = {"align_corners": align_corners, "half_pixel_centers": half_pixel_centers}
    return build("ResizeBilinear", images, size, name=name, **attrs)


def resize_bicubic(
    images: TensorInput,
    size: TensorInput,
    align_corners: bool = False,
    name: str | None = None,
    half_pixel_centers: bool = False,
) -> Tensor:
    """`resize_bilinear`, with cubic interpolation."""
    attrs = {"align_corners": align_corners, "half_pixel_centers": half_pixel_centers}
    return build("ResizeBicubic", images, size, name=name, **attrs)


def resize_nearest_neighbor(
    images: TensorInput,
    size: TensorInput,
    align_corners: bool = False,
    name: str | None = None,
    half_pixel_centers: bool = False,
) -> Tensor:
    """`resize_bilinear`, but it copies the nearest pixel, and so keeps the dtype."""
    attrs = {"align_corners": align_corners, "half_pixel_centers": half_pixel_centers}
    return build("ResizeNearestNeighbor", images, size, name=name, **attrs)


def resize_area(
    images: TensorInput, size: TensorInput, align_corners: bool = False, name: str | None = None
) -> Tensor:
    """Resize NHWC images by averaging the pixels that each new one covers."""
    return build("ResizeArea", images, size, align_corners=align_corners, name=name)


@shape_rule(
    """ResizeArea ResizeBicubic ResizeBilinear ResizeNearestNeighbor ResizeNearestNeighborGrad
    ScaleAndTranslate ExtractGlimpse ExtractGlimpseV2 ImageProjectiveTransformV2
    ImageProjectiveTransformV3"""
)
def _resize(node: Node) -> Shape:
    batch, _, _, channels = node.inputs[0].with_rank(4)
    if "Glimpse" in node.type:
        batch = shapes.merge_dims(batch, node.inputs[2].with_rank(2)[0], "the batch sizes")
    return batch, *spelled_shape(node.inputs[2 if "Projective" in node.type else 1], 2), channels


signatures(
    {
        "[b, ?, ?, c], [b, h, w, c] -> [b, h, w, c]": (
            "ResizeBilinearGrad ResizeBicubicGrad ScaleAndTranslateGrad"
        ),
        "[n, ?, ?, ?], [?, ?, ?, ?], [n, 4], [n] -> [n, 4]": "CropAndResizeGradBoxes",
    }
)


def _resize_fault(attrs: Mapping[str, object], inputs: Sequence[Fact]) -> str | None:
    if attrs.get("align_corners") and attrs.get("half_pixel_centers"):
        return "it has both 'align_corners' and 'half_pixel_centers'"
    return "its size has a 0" if 0 in (inputs[1].ints() or ()) else None


op_traits(
    "ResizeArea ResizeBicubic ResizeBilinear ResizeNearestNeighbor",
    expands=True,
    kernel_fault=_resize_fault,
)


def _image_size(images: Tensor) -> Tensor:
    return arrays.shape(images)[1:3]


@gradient_rule("ResizeBilinear ResizeBicubic ScaleAndTranslate")
def _interpolation_gradient(op: Operation, gradient: Tensor) -> Gradients:
    images, _, *placement = op.inputs
    if not images.dtype.is_floating:
        return None
    # The kernels compute in float32 anyway, and not all of them take other floats.
    original = math.cast(images, dtypes.float32)
    (result,) = build_like(op, f"{op.type}Grad", gradient, original, *placement)
    return math.cast(result, images.dtype)


@gradient_rule("ResizeNearestNeighbor")
def _nearest_gradient(op: Operation, gradient: Tensor) -> Gradients:
    return build_like(op, "ResizeNearestNeighborGrad", gradient, _image_size(op.inputs[0]))


@gradient_rule("ResizeArea")
def _area_gradient(op: Operation, gradient: Tensor) -> Gradients:
    """There is no kernel, but resizing an identity matrix gives the weights along one axis."""
    images, size = op.inputs
    rows, columns = (
        build_like(op, op.type, arrays.eye(old)[None, :, None], [new, 1])[0][0, :, 0]
        for old, new in zip(arrays.unstack(_image_size(images), 2), arrays.unstack(size, 2))
    )
    d_images = math.einsum("bhxc,xw->bhwc", math.einsum("byxc,yh->bhxc", gradient, rows), columns)
    return math.cast(d_images, images.dtype)


@gradient_rule("ResizeBilinearGrad ResizeBicubicGrad ResizeNearestNeighborGrad")
def _resize_grad_gradient(op: Operation, gradient: Tensor) -> Gradients:
    return build_like(op, op.type.removesuffix("Grad"), gradient, _image_size(op.inputs[0]))


@gradient_rule("ImageProjectiveTransformV2 ImageProjectiveTransformV3")
def _warp_gradient(op: Operation, gradient: Tensor) -> Gradients:
    """As in TensorFlow, the inverse warp approximates the transpose, which has no kernel."""
    images, transforms, _, *fill = op.inputs
    rows = arrays.pad(arrays.reshape(transforms, [-1, 8]), [[0, 0], [0, 1]], constant_values=1)
    inverse = arrays.reshape(build("MatrixInverse", arrays.reshape(rows, [-1, 3, 3])), [-1, 9])
    # Pixels that map outside the output get a zero gradient, whatever the fill value.
    zero = [build("ZerosLike", value) for value in fill]
    return build_like(
        op, op.type, gradient, inverse[:, :8] / inverse[:, 8:], _image_size(images), *zero
    )


def crop_and_resize(
    image: TensorInput,
    boxes: TensorInput,
    box_ind: TensorInput,
    crop_size: TensorInput,
    method: str = "bilinear",
    extrapolation_value: float = 0,
    name: str | None = None,
) -> Tensor:
    """Crop each box from the image at its index in `box_ind`, and resize it to `crop_size`.

    A box is `[y1, x1, y2, x2]`, as fractions of the height and the width.
    """
    attrs = {"method": method, "extrapolation_value": extrapolation_value}
    return build("CropAndResize", image, boxes, box_ind, crop_size, name=name, **attrs)


@shape_rule("CropAndResize")
def _crop_and_resize(node: Node) -> Shape:
    images, boxes, box_indices, size = node.inputs
    count = shapes.merge_dims(
        boxes.with_rank(2)[0], box_indices.with_rank(1)[0], "the numbers of boxes"
    )
    return count, *spelled_shape(size, 2), images.with_rank(4)[3]


@shape_rule("CropAndResizeGradImage")
def _crop_grad_image(node: Node) -> Shape:
    return spelled_shape(node.inputs[3], 4)


@gradient_rule("CropAndResize")
def _crop_gradient(op: Operation, gradient: Tensor) -> Gradients:
    images, boxes, box_indices, _ = op.inputs
    d_boxes = build("CropAndResizeGradBoxes", gradient, images, boxes, box_indices)
    if not images.dtype.is_floating:
        return None, d_boxes
    operands = gradient, boxes, box_indices, arrays.shape(images)
    return *build_like(op, "CropAndResizeGradImage", *operands, T=images.dtype), d_boxes


@shape_rule("RandomCrop")
def _random_crop(node: Node) -> Shape:
    return *spelled_shape(node.inputs[1], 2), node.inputs[0].with_rank(3)[2]


no_gradient("RandomCrop ExtractGlimpse ExtractGlimpseV2")
