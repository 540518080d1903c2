import struct
from functools import partial

import numpy as np
import pytest

import tensorgraph as tg
from tests.ops.cases import calls, case, cases, program
from tests.ops.harness import Fed, check_program, fed, ints, one

row = partial(calls, "image")
ONE, BATCH, BYTES = fed(5, 8, 3), fed(4, 5, 6, 3), fed(5, 6, 3, dtype="uint8", high=255)
BOXES = Fed(np.float32([[0, 0, 0.5, 0.5], [0, 0, 0.5, 0.6], [0.4, 0.4, 1, 1]]))
RANKED = {"knowledge": ("full", "partial")}
PLAIN = """flip_left_right flip_up_down transpose rot90 per_image_standardization total_variation
    rgb_to_grayscale rgb_to_yuv yuv_to_rgb rgb_to_yiq yiq_to_rgb"""
GEOMETRY = [
    (PLAIN, "x"),
    ("random_flip_left_right random_flip_up_down", "x, 3"),
    ("crop_to_bounding_box", "x, 1, 2, 3, 4"),
    ("pad_to_bounding_box", "x, 1, 0, 7, 9"),
    ("resize_with_crop_or_pad resize_image_with_pad", "x, 8, 3"),
    ("central_crop", "x, 0.6"),
    ("resize", "x, [7, 3]"),
]
ROWS = [
    *(r for pair in GEOMETRY for r in row(*pair, ONE, knowledge=["full"])),
    *(r for pair in GEOMETRY for r in row(*pair, BATCH, knowledge=["partial"])),
    case("[api.image.rot90(x, k) for k in (0, 2, -1, y, y - 1)]", ONE, one(3), **RANKED),
    case(
        "[api.image.resize(x, [7, 3], m, True) for m in (1, 'bicubic', 3)]", ONE, order=0, **RANKED
    ),
    *row("resize", "x, [5, 6]", BYTES, **RANKED),
    *row("resize", "x, y, preserve_aspect_ratio=True", ONE, ints(4, 4), **RANKED),
    *row("resize", "x, [4, 4], preserve_aspect_ratio=True", ONE, **RANKED),
    *row("resize_with_crop_or_pad", "x, 2, y", BYTES, one(9)),
    *row("central_crop", "x, 0.6", ONE, **RANKED),
    *row("extract_glimpse", "x, [2, 2], [[0.1, -0.1]] * 4", BATCH, order=0),
    *row("adjust_jpeg_quality", "x, 50", ONE, order=0, **RANKED),
    *row("random_jpeg_quality", "x, 20, 80, 1", BYTES, **RANKED),
    *row("random_crop", "x, [2, 3, 3], 1", ONE),
    *row("extract_patches", "x, [1, 2, 2, 1], [1] * 4, [1] * 4, 'SAME'", BATCH, **RANKED),
    case("[api.image.convert_image_dtype(x, t) for t in ('float32', 'uint16', 'int8')]", BYTES),
    case("[api.image.convert_image_dtype(x * 3 - 1, t, True) for t in ('uint8', 'int32')]", ONE),
    case("[api.saturate_cast(x, t) for t in ('uint8', 'int64')]", ints(-9, 300, 10**6)),
    *row(
        "adjust_brightness adjust_contrast adjust_gamma adjust_hue adjust_saturation",
        "x, 0.4",
        BYTES,
    ),
    *row("adjust_brightness adjust_gamma", "x, 0.4", ONE),
    *row("rgb_to_grayscale per_image_standardization", "x", BYTES),
    *row("per_image_standardization", "x * 0.01", ONE),
    *row("grayscale_to_rgb", "x", fed(2, 3, 1), **RANKED),
    *row("random_brightness random_hue", "x, 0.3, 1", ONE, order=0),
    *row("random_contrast random_saturation", "x, 0.5, 2, 1", ONE, order=0),
    *row("image_gradients sobel_edges", "x", BATCH, **RANKED),
    *row("psnr", "x, x // 2, 255", BYTES),
    *row("psnr", "x, x * x, 1", BATCH),
    *row("ssim", "x, x * x, 1, 3", BATCH, **RANKED),
    *row("ssim", "x, x // 2, 255, 4, return_index_map=True", BYTES, **RANKED),
    *row("draw_bounding_boxes", "x[None], y[None]", ONE, BOXES, order=0),
    *row("sample_distorted_bounding_box", "[9, 9, 3], x[None], 1", BOXES, order=0),
    *row("non_max_suppression_with_scores", "x, y, 3, soft_nms_sigma=0.5", BOXES, fed(3), order=0),
    *row("combined_non_max_suppression", "x[None, :, None], y, 2, 3", BOXES, fed(1, 3, 2), order=0),
    *row(
        "decode_image",
        "api.image.encode_png(x), 3, api.float32, expand_animations=False",
        BYTES,
        order=0,
    ),
    *row("decode_image", "api.image.encode_png(x), dtype=api.int32", BYTES),
    *row("decode_and_crop_jpeg", "api.image.encode_jpeg(x), [1, 1, 2, 3]", BYTES, **RANKED),
    *row("extract_jpeg_shape is_jpeg", "api.image.encode_jpeg(x)", BYTES),
    *row(
        "decode_gif",
        repr(
            bytes.fromhex("474946383961010001008000000a141effffff2c00000000010001000002024401003b")
        ),
    ),
    *row(
        "decode_bmp",
        repr(struct.pack("<2s6I2H6I4B", b"BM", 58, 0, 54, 40, 1, 1, 1, 24, *[0] * 6, 1, 2, 3, 0)),
    ),
]


@cases(ROWS)
def test_values_gradients_and_shapes_are_tensorflows(arguments, options):
    check_program(program(arguments[0]), *arguments[1:], **options)


@pytest.mark.parametrize(
    "source",
    [
        "crop_to_bounding_box(x, 2, 0, 3, 3)",
        "pad_to_bounding_box(x, 2, 0, 5, 9)",
        "random_crop(x, [5, 2, 3])",
        "central_crop(x, 1.5)",
        "resize(x, [2, 2], 'lanczos3')",
        "flip_up_down(x[0])",
        "random_contrast(x, 2, 1)",
        "convert_image_dtype(x, api.bool)",
    ],
)
def test_mistakes_are_refused(source, graph):
    with pytest.raises(tg.Error):
        program(f"api.image.{source}")(tg, tg.ones([4, 6, 3]))
