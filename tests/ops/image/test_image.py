import numpy as np
import pytest

import tensorgraph as tg
from tests.ops.cases import case, cases, each, program
from tests.ops.harness import Fed, check_program, check_rule, fed, session_for
from tests.reference import tf

IMAGES, SMALL, PIXELS = fed(2, 5, 6, 3), fed(2, 3, 4, 3), fed(8, 6, 3, dtype="uint8", high=255)
SIZE = Fed(np.int32([3, 4]))
BOXES, OWNERS, SCORES = fed(4, 4), Fed(np.int32([0, 1, 1, 0])), fed(4)
WARP = np.float32([[1, 0.2, 0, 0.1, 1, 0.5, 0, 0]])
PNG, JPEG = (
    Fed(encode(PIXELS.value).numpy()) for encode in (tf.image.encode_png, tf.image.encode_jpeg)
)
PNG, JPEG = (Fed(np.array(file.value, object)) for file in (PNG, JPEG))

RULES = [
    case("DecodePng", PNG),
    case("DecodePng", PNG, channels=4),
    case("DecodeJpeg", JPEG, channels=1, ratio=2),
    case("DecodeAndCropJpeg", JPEG, [1, 2, 4, 3], channels=3),
    case("DecodeAndCropJpeg", JPEG, Fed(np.int32([1, 2, 4, 3]))),
    case("DecodeImage", PNG),
    case("DecodeImage", PNG, channels=3, expand_animations=False),
    *each("DecodeBmp DecodeJxl DecodeWebP", PNG, channels=3, run=False),
    case("DecodeGif", PNG, run=False),
    case("ExtractJpegShape", JPEG),
    *each("EncodeJpeg EncodePng", PIXELS),
    case("EncodePng", fed(2, 4, 4, 1, dtype="uint8")),
    case("EncodeJpegVariableQuality", PIXELS, 50),
    *each("ResizeArea ResizeBicubic ResizeBilinear ResizeNearestNeighbor", IMAGES, [3, 4]),
    *each("ResizeBilinear ResizeNearestNeighborGrad", IMAGES, SIZE),
    *each("ResizeBilinearGrad ResizeBicubicGrad", SMALL, IMAGES),
    case("ScaleAndTranslate", IMAGES, [3, 4], [1.0, 1.0], [0.0, 0.0]),
    case("ScaleAndTranslateGrad", SMALL, IMAGES, [1.0, 1.0], [0.0, 0.0]),
    *each("ExtractGlimpse ExtractGlimpseV2", IMAGES, [3, 4], fed(2, 2)),
    case("ImageProjectiveTransformV2", IMAGES, WARP, [3, 4], interpolation="NEAREST"),
    case("ImageProjectiveTransformV3", IMAGES, WARP, SIZE, 0.0, interpolation="NEAREST"),
    case("CropAndResize", IMAGES, BOXES, OWNERS, [3, 2]),
    case("CropAndResize", IMAGES, fed(0, 4), fed(0, dtype="int32"), SIZE),
    case("CropAndResizeGradBoxes", fed(4, 3, 2, 3), IMAGES, BOXES, OWNERS),
    case("CropAndResizeGradImage", fed(4, 3, 2, 3), BOXES, OWNERS, [2, 5, 6, 3], T="float32"),
    *each("RGBToHSV HSVToRGB", fed(4, 3)),
    *each("AdjustHue AdjustSaturation AdjustContrastv2", IMAGES, 0.5),
    case("DrawBoundingBoxes", IMAGES, fed(2, 1, 4)),
    case("DrawBoundingBoxesV2", IMAGES, fed(2, 1, 4), fed(1, 4)),
    case(
        "SampleDistortedBoundingBox", [9, 9, 3], fed(1, 0, 4), use_image_if_no_bounding_boxes=True
    ),
    case("SampleDistortedBoundingBoxV2", [9, 9, 3], [[[0.0, 0, 1, 1]]], 0.1),
    case("StatelessSampleDistortedBoundingBox", [9, 9, 3], [[[0.0, 0, 1, 1]]], 0.1, [1, 2]),
    case("NonMaxSuppression", BOXES, SCORES, 3),
    case("NonMaxSuppressionV2", BOXES, SCORES, 3, 0.5),
    *each(
        "NonMaxSuppressionV3 NonMaxSuppressionV4 NonMaxSuppressionWithOverlaps",
        BOXES,
        SCORES,
        9,
        0.5,
        0.0,
    ),
    case("NonMaxSuppressionV4", BOXES, SCORES, 9, 0.5, 0.0, pad_to_max_output_size=True),
    case("NonMaxSuppressionV5", BOXES, SCORES, 9, 0.5, 0.0, 0.0),
    case("NonMaxSuppressionV5", BOXES, SCORES, 9, 0.5, 0.0, 0.0, pad_to_max_output_size=True),
    case("CombinedNonMaxSuppression", fed(2, 5, 1, 4), fed(2, 5, 3), 2, 9, 0.5, 0.0),
    case(
        "CombinedNonMaxSuppression",
        fed(2, 5, 1, 4),
        fed(2, 5, 3),
        2,
        9,
        0.5,
        0.0,
        pad_per_class=True,
        knowledge=["full", "named"],
    ),
    case(
        "GenerateBoundingBoxProposals",
        IMAGES,
        fed(2, 5, 6, 12),
        fed(2, 5),
        fed(5, 6, 12),
        0.5,
        9,
        1.0,
        run=False,
    ),
]

PROGRAMS = [
    case("api.image.decode_png(x, channels=1, dtype=api.uint16)", PNG),
    case("api.image.decode_jpeg(x, 3, ratio=2, dct_method='INTEGER_ACCURATE')", JPEG),
    case("api.image.encode_png(x, 3), api.image.encode_jpeg(x, quality=40)", PIXELS),
    case("api.image.resize_bilinear(x, [7, 4])", IMAGES),
    case("api.image.resize_bilinear(x, y, align_corners=True)", IMAGES, SIZE),
    case(
        "api.image.resize_bilinear(x, [7, 4], half_pixel_centers=True)",
        fed(1, 2, 3, 1, dtype="float64"),
    ),
    case("api.image.resize_bilinear(x[None], [7, 4])", PIXELS),
    case("api.image.resize_bicubic(x, [7, 4], True)", IMAGES),
    case("api.image.resize_nearest_neighbor(x, [7, 4], half_pixel_centers=True)", IMAGES),
    case("api.image.resize_area(x, [2, 4])", IMAGES, order=0),
    case("api.image.crop_and_resize(x, y, z, [3, 2])", IMAGES, BOXES, OWNERS),
    case("api.image.crop_and_resize(x, y, z, [3, 2], 'nearest', 2)", IMAGES, BOXES.value, OWNERS),
    case("api.image.non_max_suppression(x, y, 3, 0.1)", BOXES, SCORES),
    case("api.image.rgb_to_hsv(x)", IMAGES),
    case("api.image.hsv_to_rgb(x)", IMAGES, order=0),
    case(
        "api.raw_ops.ScaleAndTranslate(images=x, size=[3, 4], scale=y, translation=y)",
        IMAGES,
        [0.7, 0.6],
    ),
    case(
        """api.raw_ops.ImageProjectiveTransformV3(
            images=x, transforms=y, output_shape=[4, 4], fill_value=0, interpolation='BILINEAR')""",
        IMAGES,
        WARP,
    ),
]


@cases(RULES)
def test_rule(arguments, options):
    check_rule(*arguments, **options)


@cases(PROGRAMS)
def test_function(arguments, options):
    check_program(program(arguments[0]), *arguments[1:], **options)


@pytest.mark.parametrize("method", ["bilinear", "bicubic", "nearest_neighbor"])
def test_the_gradient_of_a_resize_gradient_is_the_resize(method):
    def twice(api, x, y, z):
        resize = getattr(api.image, f"resize_{method}")
        if api is tf:
            return resize(z, [3, 4])
        return api.gradients(api.gradients(resize(x, [3, 4]), x, y), y, z)

    check_program(twice, IMAGES, SMALL, IMAGES, order=0, knowledge=["full"])


@pytest.mark.parametrize(
    "source",
    [
        "api.image.resize_area(x, [2, 4])",
        "api.image.resize_area(x, [7, 4], align_corners=True)",
        "api.image.hsv_to_rgb(x)",
    ],
)
def test_gradients_that_tensorflow_lacks_match_finite_differences(source):
    point, step = IMAGES.value, np.random.default_rng(0).normal(0, 1e-4, IMAGES.value.shape)
    with tg.Graph().as_default() as graph:
        x = tg.placeholder(tg.float32, [None] * 4, name="x")
        y = tg.sin(program(source)(tg, x))
        (gradient,) = tg.gradients(y, x)
    with session_for(graph) as session:
        above, below = (session.run(y.name, {"x:0": point + way * step}) for way in (1, -1))
        slope = session.run(gradient.name, {"x:0": point})
    assert np.sum(slope * step) == pytest.approx(np.sum(above - below) / 2, rel=0.01)


def test_named_sizes_flow_through_a_resize():
    with tg.Graph().as_default():
        images = tg.placeholder(tg.float32, ["batch", "height", "width", 3])
        doubled = tg.image.resize_bilinear(images, tg.shape(images)[1:3] * 2)
    assert str(doubled.shape) == "(batch, 2*height, 2*width, 3)"


def test_ops_that_tensorflow_has_removed():
    with tg.Graph().as_default():
        image = tg.placeholder(tg.float32, [None, None, 3])
        assert tg.raw_ops.RandomCrop(image=image, size=[4, 5]).shape == (4, 5, 3)
        adjusted = tg.raw_ops.AdjustContrast(
            images=image, contrast_factor=2, min_value=0, max_value=1
        )
        assert adjusted.shape == image.shape
