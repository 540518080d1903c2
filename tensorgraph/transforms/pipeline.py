"""The pipeline of passes that makes a graph smaller and quicker for inference."""

from __future__ import annotations

from tensorgraph.graph import Graph
from tensorgraph.graph.lookup import Names
from tensorgraph.graph.serde.graph_def import encoded_size
from tensorgraph.graph.traversal import all_operations, topological_order
from tensorgraph.registry.catalog import OpListLike
from tensorgraph.rewrite.pass_manager import PassManager, Report, Subject
from tensorgraph.rewrite.registry import transform
from tensorgraph.transforms.batch_norms import fold_scales
from tensorgraph.transforms.constant_folding import fold_computed, fold_inferred, fold_reshapes
from tensorgraph.transforms.cse import eliminate_common_subexpressions
from tensorgraph.transforms.dead_branches import choose_functions, pass_flags_in, resolve_switches
from tensorgraph.transforms.dropout import drop_all_dropout, drop_idle_dropout, find_dropouts
from tensorgraph.transforms.identities import bypass_identities, expose_identities
from tensorgraph.transforms.inliner import inline_everywhere
from tensorgraph.transforms.subgraph import Inputs, select
from tensorgraph.transforms.targets.legalization import legalize
from tensorgraph.transforms.targets.table import chosen_targets


@transform
def optimize_for_inference(
    graph: Subject,
    outputs: Names | None = None,
    inputs: Inputs = (),
    *,
    remove_dropout: bool = False,
    report: Report = None,
    target: str | None = None,
    against: OpListLike | None = None,
) -> Subject:
    """Extract, inline, resolve branches, fold constants and batch norms, and merge duplicates.

    The outputs keep their names and values. So dropout that is still active stays, unless
    `remove_dropout`. `report` is called with each line of an account of what changed.

    Args:
        target: Also rewrite what this consumer refuses, such as `"tflite"`. What is left of that
            is reported, or else is a notice.
        against: The same for another TensorFlow: its op list, or the path of its libtensorflow.
    """
    targets = chosen_targets(target, against)
    manager = PassManager(graph, report)
    before, size = _count(manager.graph), encoded_size(manager.graph) if report else 0
    select(manager, outputs, inputs)
    manager.changes["Unneeded operations removed"] = max(before - _count(manager.graph), 0)
    manager.expands_weights = any(each.needs_plain_weights(manager.graph) for each in targets)
    passes = [
        bypass_identities,
        choose_functions,
        resolve_switches,
        drop_all_dropout if remove_dropout else drop_idle_dropout,
        fold_inferred,
        fold_computed,
        fold_reshapes,
        fold_scales,
        expose_identities,
        bypass_identities,
        eliminate_common_subexpressions,
        pass_flags_in,
    ]
    obstacles: list[str] = []

    def one_round() -> bool:
        obstacles[:] = inline_everywhere(manager)
        return manager.run(*passes)

    manager.to_fixed_point(one_round)
    if targets:
        # Folding scales would build again what a target has had lowered.
        legalize(manager, targets, [each for each in passes if each is not fold_scales])
    manager.graph.reorder(topological_order(manager.graph))
    for obstacle in obstacles:
        manager.remark(obstacle)
    if active := list(find_dropouts(all_operations(manager.graph))):
        manager.remark(f"Dropouts kept, as removing them changes results: {len(active):,}")
    if report:
        manager.remark(f"Bytes: {size:,} before, {encoded_size(manager.graph):,} after")
    manager.remark(f"Operations: {before:,} before, {_count(manager.graph):,} after")
    return manager.finish(graph)


def _count(graph: Graph) -> int:
    return sum(1 for _ in all_operations(graph))
