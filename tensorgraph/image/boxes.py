"""Bounding boxes, as `[y1, x1, y2, x2]` in fractions of the height and the width."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from tensorgraph.builder import build, build_all
from tensorgraph.graph import Tensor, TensorInput


class DistortedBox(NamedTuple):
    """The arguments of `slice` for a crop, and the crop as a box."""

    begin: Tensor
    size: Tensor
    bboxes: Tensor


class Detections(NamedTuple):
    """The result of `combined_non_max_suppression`, padded with zeros."""

    nmsed_boxes: Tensor
    nmsed_scores: Tensor
    nmsed_classes: Tensor
    valid_detections: Tensor


def draw_bounding_boxes(
    images: TensorInput,
    boxes: TensorInput,
    name: str | None = None,
    colors: TensorInput | None = None,
) -> Tensor:
    """Float NHWC images with the outlines of `[batch, count, 4]` boxes."""
    if colors is None:
        return build("DrawBoundingBoxes", images, boxes, name=name)
    return build("DrawBoundingBoxesV2", images, boxes, colors, name=name)


def sample_distorted_bounding_box(
    image_size: TensorInput,
    bounding_boxes: TensorInput,
    seed: int | None = None,
    seed2: int | None = None,
    min_object_covered: TensorInput = 0.1,
    aspect_ratio_range: Sequence[float] | None = None,
    area_range: Sequence[float] | None = None,
    max_attempts: int | None = None,
    use_image_if_no_bounding_boxes: bool | None = None,
    name: str | None = None,
) -> DistortedBox:
    """A random crop that covers at least `min_object_covered` of one of the boxes."""
    outputs = build_all(
        "SampleDistortedBoundingBoxV2",
        image_size,
        bounding_boxes,
        min_object_covered,
        seed=seed,
        seed2=seed2,
        aspect_ratio_range=aspect_ratio_range,
        area_range=area_range,
        max_attempts=max_attempts,
        use_image_if_no_bounding_boxes=use_image_if_no_bounding_boxes,
        name=name,
    )
    return DistortedBox(*outputs)


def non_max_suppression_with_scores(
    boxes: TensorInput,
    scores: TensorInput,
    max_output_size: TensorInput,
    iou_threshold: TensorInput = 0.5,
    score_threshold: TensorInput = float("-inf"),
    soft_nms_sigma: TensorInput = 0.0,
    name: str | None = None,
) -> tuple[Tensor, Tensor]:
    """`non_max_suppression` and the kept scores. With `soft_nms_sigma`, overlaps lower them."""
    limits = max_output_size, iou_threshold, score_threshold, soft_nms_sigma
    indices, kept, _ = build_all("NonMaxSuppressionV5", boxes, scores, *limits, name=name)
    return indices, kept


def combined_non_max_suppression(
    boxes: TensorInput,
    scores: TensorInput,
    max_output_size_per_class: TensorInput,
    max_total_size: TensorInput,
    iou_threshold: TensorInput = 0.5,
    score_threshold: TensorInput = float("-inf"),
    pad_per_class: bool = False,
    clip_boxes: bool = True,
    name: str | None = None,
) -> Detections:
    """`non_max_suppression` for each image and class, with `[batch, boxes, classes]` scores."""
    limits = max_output_size_per_class, max_total_size, iou_threshold, score_threshold
    return Detections(
        *build_all(
            "CombinedNonMaxSuppression",
            boxes,
            scores,
            *limits,
            pad_per_class=pad_per_class,
            clip_boxes=clip_boxes,
            name=name,
        )
    )
