"""Bounding boxes: drawing, sampling and suppressing them."""

from __future__ import annotations

from tensorgraph.builder import build
from tensorgraph.builder.scopes import op_scope
from tensorgraph.graph import Tensor, TensorInput
from tensorgraph.ops.rules.gradients import no_gradient
from tensorgraph.ops.rules.partial_values import size_in
from tensorgraph.ops.rules.shape_tables import signatures
from tensorgraph.registry.rules import Inferred, Node, shape_rule
from tensorgraph.registry.traits import op_traits
from tensorgraph.values import shapes
from tensorgraph.values.dims import unnamed

_LIMIT = "the number of boxes to keep"
_SIGNATURES = {
    "[b, h, w, c], [?, ?, 4] -> [b, h, w, c]": "DrawBoundingBoxes DrawBoundingBoxesV2",
    "[3] -> [3], [3], [1, 1, 4]": """SampleDistortedBoundingBox SampleDistortedBoundingBoxV2
        StatelessSampleDistortedBoundingBox""",
    "[n, 4], [n] -> [?]": "NonMaxSuppression NonMaxSuppressionV2 NonMaxSuppressionV3",
    "[n, n], [n] -> [?]": "NonMaxSuppressionWithOverlaps",
    "[b, ?, ?, ?] -> [b, @post_nms_topn, 4], [b, @post_nms_topn]": "GenerateBoundingBoxProposals",
}
signatures(_SIGNATURES)
no_gradient(*_SIGNATURES.values(), "NonMaxSuppressionV4 NonMaxSuppressionV5")
op_traits(
    *_SIGNATURES.values(),
    "NonMaxSuppressionV4 NonMaxSuppressionV5 CombinedNonMaxSuppression",
    input_ranks={
        "max_output_size max_output_size_per_class max_total_size pre_nms_topn min_size": 0,
        "iou_threshold score_threshold overlap_threshold nms_threshold": 0,
        "soft_nms_sigma min_object_covered": 0,
        "seed": 1,
        "image_info": 2,
        "anchors bounding_boxes": 3,
        "bbox_deltas": 4,
    },
)


def non_max_suppression(
    boxes: TensorInput,
    scores: TensorInput,
    max_output_size: TensorInput,
    iou_threshold: TensorInput = 0.5,
    score_threshold: TensorInput = float("-inf"),
    name: str | None = None,
) -> Tensor:
    """The indices of the best boxes that overlap no better one by more than `iou_threshold`."""
    operands = boxes, scores, max_output_size, iou_threshold, score_threshold
    with op_scope(name, "non_max_suppression", *operands):
        return build("NonMaxSuppressionV3", *operands)


@shape_rule("NonMaxSuppressionV4 NonMaxSuppressionV5")
def _padded_suppression(node: Node) -> Inferred:
    boxes, scores, limit = node.inputs[:3]
    shapes.merge(boxes.shape, (*scores.with_rank(1), 4))
    count = size_in(limit, _LIMIT) if node.attrs["pad_to_max_output_size"] else unnamed()
    return [*[(count,)] * (len(node.dtypes) - 1), ()]


@shape_rule("CombinedNonMaxSuppression")
def _combined_suppression(node: Node) -> Inferred:
    boxes, scores, per_class, total = node.inputs[:4]
    batch, _, classes = scores.with_rank(3)
    batch = shapes.merge_dims(boxes.with_rank(4)[0], batch, "the batch sizes")
    count = size_in(total, _LIMIT)
    if node.attrs["pad_per_class"]:
        most = size_in(per_class, _LIMIT) * classes
        count = min(count, most) if isinstance(count, int) and isinstance(most, int) else unnamed()
    return [(batch, count, 4), (batch, count), (batch, count), (batch,)]
