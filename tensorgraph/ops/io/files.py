"""Files, checkpoints, readers and summaries."""

from __future__ import annotations

import reprlib

from tensorgraph.errors import ShapeError
from tensorgraph.ops.rules.gradients import no_gradient
from tensorgraph.ops.rules.shape_tables import handle_shape, scalars, signatures
from tensorgraph.registry.rules import Inferred, Node, shape_rule
from tensorgraph.registry.traits import op_traits
from tensorgraph.values import shapes
from tensorgraph.values.shapes import Shape

_SUMMARIES = """AudioSummary AudioSummaryV2 HistogramSummary ImageSummary MergeSummary ScalarSummary
    TensorSummary TensorSummaryV2"""
_READER_KINDS = ("FixedLengthRecord", "Identity", "TFRecord", "TextLine", "WholeFile")
_READER_OPS = """ReaderNumRecordsProduced ReaderNumWorkUnitsCompleted ReaderRead ReaderReset
    ReaderRestoreState ReaderSerializeState""".split()
_FILE_OPS = """ReadFile WriteFile Save SaveSlices SaveV2 MergeV2Checkpoints CreateSummaryDbWriter
    CreateSummaryFileWriter"""

shape_rule(*(f"{kind}Reader {kind}ReaderV2" for kind in _READER_KINDS), "LMDBReader")(handle_shape)
shape_rule(
    *(f"{name} {name}V2" for name in _READER_OPS),
    _SUMMARIES,
    _FILE_OPS,
    """ShardedFilename ShardedFilespec SummaryWriter CloseSummaryWriter FlushSummaryWriter
    ImportEvent WriteAudioSummary WriteGraphSummary WriteHistogramSummary WriteImageSummary
    WriteRawProtoSummary WriteScalarSummary WriteSummary""",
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
op_traits(
    _FILE_OPS,
    "RestoreSlice RestoreV2 MatchingFiles GenerateVocabRemapping LoadAndRemapMatrix",
    touches_files=True,
    input_ranks={
        "filename contents prefix destination_prefix file_pattern new_vocab_file old_vocab_file": 0,
        "tensor_name old_tensor_name shape_and_slice": 0,
        "tensor_names shape_and_slices shapes_and_slices checkpoint_prefixes": 1,
        "pattern": range(2),
    },
)
op_traits("ReaderRead ReaderReadV2 ReaderReadUpTo ReaderReadUpToV2", touches_files=True)
op_traits("Restore RecordInput FileSystemSetConfiguration", touches_files=True)
op_traits("ShardedFilename ShardedFilespec", input_ranks={"basename shard num_shards": 0})
for _name in (*_READER_OPS, "ReaderReadUpTo"):
    op_traits(_name, input_ranks={"reader_handle queue_handle": 1, "state num_records": 0})
    op_traits(f"{_name}V2", input_ranks={"reader_handle queue_handle state num_records": 0})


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
