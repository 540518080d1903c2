"""The one notion of which operations do more than compute their outputs from their inputs."""

from __future__ import annotations

from tensorgraph.graph.operation import Operation
from tensorgraph.graph.traversal import needed_functions
from tensorgraph.registry.rules import op_names

FILE_OPS = frozenset(
    op_names(
        [
            """ReadFile WriteFile MatchingFiles MatchingFilesDataset ImmutableConst
            LoadAndRemapMatrix FileSystemSetConfiguration
            Save SaveV2 SaveSlices Restore RestoreV2 RestoreSlice MergeV2Checkpoints PrintV2
            GenerateVocabRemapping InitializeTableFromTextFile InitializeTableFromTextFileV2
            ReaderRead ReaderReadV2 ReaderReadUpTo ReaderReadUpToV2 TextLineDataset TFRecordDataset
            TFRecordDatasetV2 FixedLengthRecordDataset FixedLengthRecordDatasetV2 CSVDataset
            CSVDatasetV2 ExperimentalCSVDataset LMDBDataset SqlDataset CacheDataset CacheDatasetV2
            SaveDataset SaveDatasetV2 LoadDataset SnapshotDataset SnapshotDatasetV2 RecordInput
            DatasetToTFRecord CreateSummaryFileWriter CreateSummaryDbWriter
            DebugIdentity DebugIdentityV2 DebugIdentityV3 DebugNanCount DebugNumericSummary"""
        ]
    )
)
PYTHON_OPS = frozenset({"PyFunc", "PyFuncStateless", "EagerPyFunc"})
# These are flagged stateful in case that their functions are, so the functions decide.
_CALLS = frozenset({"StatefulPartitionedCall", "If", "Case", "While"})
_CHECKS = frozenset({"Abort", "CheckNumerics", "CheckNumericsV2"})
# These write into their first input.
_IN_PLACE = frozenset({"InplaceAdd", "InplaceSub", "InplaceUpdate", "_ParallelConcatUpdate"})
_ALWAYS = FILE_OPS | PYTHON_OPS | _CHECKS | _IN_PLACE


def _has_own_effects(op: Operation) -> bool:
    schema = op.schema
    if op.type in op.graph.functions:
        return False
    if schema is None or op.type in _ALWAYS:
        return True
    if any(function.name not in op.graph.functions for function in op.attrs.functions()):
        return True
    # Ops that write through a ref, `Assign` among them, are not flagged stateful.
    has_refs = any(arg.is_ref for arg in (*schema.inputs, *schema.outputs))
    return has_refs or (schema.op_def.is_stateful and op.type not in _CALLS)


def has_effects(op: Operation) -> bool:
    """Whether `op`, or a function that it calls, touches state, files or chance, or is unknown.

    Such an operation must not be folded, merged with its twin or moved past another.
    """
    return _has_own_effects(op) or any(
        _has_own_effects(inner)
        for function in needed_functions([op])
        for inner in function.operations
    )
