"""Files, checkpoints, readers and summaries."""

from __future__ import annotations

import reprlib

from tensorgraph.errors import ShapeError
from tensorgraph.ops.rules.gradients import no_gradient
from tensorgraph.ops.rules.shape_tables import handle_shape, scalars, signatures
from tensorgraph.registry.rules import Inferred, Node, shape_rule
from tensorgraph.values import shapes
from tensorgraph.values.shapes import Shape

_SUMMARIES = """AudioSummary AudioSummaryV2 HistogramSummary ImageSummary MergeSummary ScalarSummary
    TensorSummary TensorSummaryV2"""

shape_rule(
    *(
        f"{kind}Reader {kind}ReaderV2"
        for kind in ("FixedLengthRecord", "Identity", "TFRecord", "TextLine", "WholeFile")
    ),
    "LMDBReader",
)(handle_shape)
shape_rule(
    *(
        f"Reader{verb} Reader{verb}V2"
        for verb in ["NumRecordsProduced", "NumWorkUnitsCompleted", "Read", "Reset", "RestoreState"]
    ),
    _SUMMARIES,
    """ReaderSerializeState ReaderSerializeStateV2 ReadFile WriteFile Save SaveSlices SaveV2
    MergeV2Checkpoints ShardedFilename ShardedFilespec SummaryWriter CloseSummaryWriter
    CreateSummaryDbWriter CreateSummaryFileWriter FlushSummaryWriter ImportEvent WriteAudioSummary
    WriteGraphSummary WriteHistogramSummary WriteImageSummary WriteRawProtoSummary
    WriteScalarSummary WriteSummary""",
)(scalars)
signatures(
    {
        "-> [?]": "MatchingFiles",
        "-> [n], [n]": "ReaderReadUpTo ReaderReadUpToV2",
        "-> [@batch_size]": "RecordInput",
        "-> [@num_new_vocab], []": "GenerateVocabRemapping",
        "-> [@num_rows, @num_cols]": "LoadAndRemapMatrix",
    }
)
no_gradient(_SUMMARIES, "ReadFile Restore RestoreSlice RestoreV2")


@shape_rule("RestoreV2 RestoreSlice")
def _restore(node: Node) -> Inferred:
    specifications = node.inputs[2].constant
    if specifications is None:
        return []
    shapes.merge_dims(specifications.size, len(node.dtypes), "the numbers of slices and of dtypes")
    return list(map(_slice_shape, specifications.flat))


def _slice_shape(specification: bytes) -> Shape:
    """`4 6 0,2:-` is, of a tensor of shape (4, 6), two rows from row 0 on, with all columns."""
    if not specification.strip():
        return None
    *sizes, extents = specification.split()
    pairs = zip(sizes, extents.split(b":"), strict=True)
    try:
        return tuple(int(size if part == b"-" else part.split(b",")[1]) for size, part in pairs)
    except (ValueError, IndexError):
        raise ShapeError(f"{reprlib.repr(specification)} is not a shape and a slice") from None
