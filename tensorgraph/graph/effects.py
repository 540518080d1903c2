"""The one notion of which operations do more than compute their outputs from their inputs."""

from __future__ import annotations

from enum import Flag, auto

from tensorgraph.graph.call_graph import Search, runs_functions
from tensorgraph.graph.operation import Operation
from tensorgraph.graph.traversal import needed_functions
from tensorgraph.registry.rules import op_names
from tensorgraph.values import dtypes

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
# Their results vary, but no other operation can tell that they ran.
_READS = frozenset(
    op_names(
        [
            """Variable VariableV2 VarHandleOp ReadVariableOp _ReadVariablesOp ResourceGather
            ResourceGatherNd VariableShape IsVariableInitialized VarIsInitializedOp HashTable
            HashTableV2 MutableHashTableV2 LookupTableFind LookupTableFindV2 LookupTableSize
            LookupTableSizeV2 LookupTableExportV2 RefSwitch RefEnter RefIdentity"""
        ]
    )
)
_CHECKS = frozenset({"Assert", "CheckNumerics", "CheckNumericsV2"})
# These write into their first input.
_IN_PLACE = frozenset({"InplaceAdd", "InplaceSub", "InplaceUpdate", "_ParallelConcatUpdate"})
_ALWAYS = FILE_OPS | PYTHON_OPS | _CHECKS | _IN_PLACE | {"Abort"}


class Effect(Flag):
    """What an operation does besides computing its outputs."""

    NONE = 0
    READ = auto()
    """Gives the same again as long as nothing is written."""
    CHANCE = auto()
    CHECK = auto()
    """Must run, but may run twice."""
    ACT = auto()
    """Must run exactly once."""
    WRITE = auto()
    """An act that may change a resource."""


MUST_RUN = Effect.ACT | Effect.CHECK
_NONE = Effect.NONE


def _has_own_effects(op: Operation) -> bool:
    schema = op.schema
    # Such an op may be flagged stateful in case that its functions are, so the functions decide.
    if runs_functions(op):
        return False
    if schema is None or op.type in _ALWAYS:
        return True
    if any(function.name not in op.graph.functions for function in op.attrs.functions()):
        return True
    # Ops that write through a ref, `Assign` among them, are not flagged stateful.
    has_refs = any(arg.is_ref for arg in (*schema.inputs, *schema.outputs))
    return has_refs or schema.op_def.is_stateful


def has_effects(op: Operation) -> bool:
    """Whether `op`, or a function that it calls, touches state, files or chance, or is unknown.

    Such an operation must not be folded, merged with its twin or moved past another.
    """
    return _has_own_effects(op) or any(
        _has_own_effects(inner)
        for function in needed_functions([op])
        for inner in function.operations
    )


class Effects:
    """The kinds of effect, for one pass over a graph: it does not see later edits of functions."""

    def __init__(self) -> None:
        self._by_type: dict[str, bool] = {}
        self.of = Search(self._own, _NONE)
        """The effects of an operation and of all that it runs."""

    def any(self, op: Operation) -> bool:
        """`has_effects`, in linear time however functions are shared."""
        return self.of(op) is not _NONE

    def must_run(self, op: Operation) -> bool:
        """Whether it can make a difference that `op` runs, even if its outputs are not used."""
        effect = self.of(op)
        return effect is not _NONE and bool(effect & MUST_RUN)

    def _own(self, op: Operation) -> Effect:
        if not self._has_own(op):
            return _NONE
        if op.type in _READS:
            return Effect.READ
        if op.type in _CHECKS:
            return Effect.CHECK
        if any(tensor.dtype is dtypes.resource for tensor in op.inputs):
            return Effect.ACT | Effect.WRITE
        return Effect.CHANCE if op.schema and "seed2" in op.schema.attrs else Effect.ACT

    def _has_own(self, op: Operation) -> bool:
        if any(op.attrs.functions()):
            return not runs_functions(op) and has_effects(op)
        if op.type not in self._by_type:
            self._by_type[op.type] = not runs_functions(op) and has_effects(op)
        return self._by_type[op.type]
