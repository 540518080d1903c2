"""Colour spaces and adjustments."""

from __future__ import annotations

from tensorgraph.builder import build
from tensorgraph.graph import Operation, Tensor, TensorInput
from tensorgraph.ops import arrays, math
from tensorgraph.ops.rules.gradients import Gradients, gradient_rule
from tensorgraph.ops.rules.shape_tables import signatures
from tensorgraph.registry.traits import op_traits

signatures(
    {
        "[*s, 3] -> [*s, 3]": "RGBToHSV HSVToRGB",
        "[*b, h, w, 3] -> [*b, h, w, 3]": "AdjustHue AdjustSaturation",
        "[*b, h, w, c] -> [*b, h, w, c]": "AdjustContrast AdjustContrastv2",
    }
)
op_traits("AdjustContrastv2", input_ranks={"contrast_factor": 0})


def rgb_to_hsv(images: TensorInput, name: str | None = None) -> Tensor:
    """Hue, saturation and value from red, green and blue, all from 0 to 1 along the last axis."""
    return build("RGBToHSV", images, name=name)


def hsv_to_rgb(images: TensorInput, name: str | None = None) -> Tensor:
    """The inverse of `rgb_to_hsv`."""
    return build("HSVToRGB", images, name=name)


@gradient_rule("RGBToHSV")
def _rgb_to_hsv_gradient(op: Operation, gradient: Tensor) -> Gradients:
    rgb = op.inputs[0]
    _, saturation, value = arrays.split(op.output(), 3, -1)
    d_hue, d_saturation, d_value = arrays.split(gradient, 3, -1)
    brightest = math.argmax(rgb, -1)
    top, after, before, bottom = (
        arrays.one_hot(channel, 3, dtype=rgb.dtype)
        for channel in (brightest, (brightest + 1) % 3, (brightest + 2) % 3, math.argmin(rgb, -1))
    )
    # Within a sixth of the circle, the hue is the difference of the other two over the chroma.
    chroma = saturation * value
    turn = build("DivNoNan", math.reduce_sum((after - before) * rgb, -1, True), chroma)
    hue_derivative = build("DivNoNan", after - before - turn * (top - bottom), 6 * chroma)
    saturation_derivative = build("DivNoNan", top - bottom - saturation * top, value)
    return d_hue * hue_derivative + d_saturation * saturation_derivative + d_value * top


@gradient_rule("HSVToRGB")
def _hsv_to_rgb_gradient(op: Operation, gradient: Tensor) -> Gradients:
    """Each colour is `value * (1 - saturation * fade)`, where `fade` is a trapezoid in the hue."""
    hue, saturation, value = arrays.split(op.inputs[0], 3, -1)
    sixths = (hue * 6 + [5, 3, 1]) % 6
    fade = math.clip_by_value(math.minimum(sixths, 4 - sixths), 0, 1)
    rises, falls = (math.cast(math.equal(sixths // 1, n), hue.dtype) for n in (0, 3))
    partials = (6 * value * saturation * (falls - rises), -value * fade, 1 - saturation * fade)
    return arrays.stack([math.reduce_sum(gradient * partial, -1) for partial in partials], -1)


@gradient_rule("AdjustContrastv2")
def _contrast_gradient(op: Operation, gradient: Tensor) -> Gradients:
    """Scaling the distances from the mean is its own transpose."""
    images, factor = op.inputs
    distances = images - math.reduce_mean(images, [-3, -2], True)
    d_factor = math.cast(math.reduce_sum(gradient * distances), factor.dtype)
    return build(op.type, gradient, factor), d_factor
