"""The boosted-tree ops, and the other ops of the older estimators."""

from __future__ import annotations

from tensorgraph.ops.rules.shape_tables import scalars, signatures
from tensorgraph.registry.rules import Inferred, Node, shape_rule
from tensorgraph.values import shapes


@shape_rule("BoostedTreesBucketize")
def _bucketize(node: Node) -> Inferred:
    return [fact.with_rank(1) for fact in node.input_list("float_values")]


@shape_rule("BoostedTreesPredict BoostedTreesTrainingPredict")
def _predict(node: Node) -> Inferred:
    rows = shapes.merge(*((fact.dim(0),) for fact in node.input_list("bucketized_features"))) or ()
    return [(*rows, node.attrs["logits_dimension"]), rows, rows]


@shape_rule(
    """BoostedTreesMakeQuantileSummaries BoostedTreesFlushQuantileSummaries
    BoostedTreesQuantileStreamResourceAddSummaries
    BoostedTreesQuantileStreamResourceGetBucketBoundaries"""
)
def _per_feature(node: Node) -> Inferred:
    return [(None, 4) if node.type.endswith("Summaries") else (None,)] * len(node.dtypes)


@shape_rule("BoostedTreesCalculateBestGainsPerFeature")
def _gains(node: Node) -> Inferred:
    features = len(node.dtypes) // 5
    return [(None,)] * (3 * features) + [(None, 1)] * (2 * features)


_CONTRIBUTIONS = "[n, @logits_dimension], [n, @logits_dimension], [n]"
signatures(
    {
        "-> [], [], [], [], [2]": "BoostedTreesGetEnsembleStates",
        "-> [@num_features, @max_splits, @num_buckets, 2]": "BoostedTreesMakeStatsSummary",
        "[*], [*], [*], [?, f] -> [@max_splits, f, ?, ?]": "BoostedTreesAggregateStats",
        "-> [n, 4], [n], [4]": "BoostedTreesSparseAggregateStats",
        f"-> [n], [n], [n], [n], {_CONTRIBUTIONS}": "BoostedTreesCalculateBestFeatureSplit",
        f"-> [n], [n], [n], [n], [n], {_CONTRIBUTIONS}": "BoostedTreesCalculateBestFeatureSplitV2",
        "-> [?]": "BoostedTreesExampleDebugOutputs",
        "-> [?, 4]": "SdcaOptimizer SdcaOptimizerV2",
        "-> []": "KMC2ChainInitialization",
    }
)
shape_rule(
    """BoostedTreesEnsembleResourceHandleOp BoostedTreesQuantileStreamResourceHandleOp
    BoostedTreesCreateEnsemble BoostedTreesCreateQuantileStreamResource
    BoostedTreesDeserializeEnsemble BoostedTreesSerializeEnsemble BoostedTreesCenterBias
    BoostedTreesQuantileStreamResourceDeserialize BoostedTreesQuantileStreamResourceFlush
    IsBoostedTreesEnsembleInitialized IsBoostedTreesQuantileStreamResourceInitialized"""
)(scalars)
