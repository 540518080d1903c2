"""All that makes a graph smaller and quicker for inference, in the right order."""

from __future__ import annotations

from tensorgraph.graph import Graph
from tensorgraph.graph.gc_pause import collector_paused
from tensorgraph.graph.traversal import all_operations, topological_order
from tensorgraph.rewrite.edits import Inputs, Names, Report
from tensorgraph.rewrite.pass_manager import Job
from tensorgraph.transforms.batch_norms import fold_scales
from tensorgraph.transforms.constant_folding import fold_computed, fold_inferred, fold_reshapes
from tensorgraph.transforms.cse import merge_twins
from tensorgraph.transforms.dead_branches import choose_functions, pass_flags_in, resolve_switches
from tensorgraph.transforms.dropout import drop_all_dropout, drop_idle_dropout, find_dropouts
from tensorgraph.transforms.identities import bypass_identities, expose_identities
from tensorgraph.transforms.inliner import inline_everywhere


@collector_paused()
def optimize_for_inference(
    graph: Graph,
    outputs: Names,
    inputs: Inputs = (),
    *,
    remove_dropout: bool = False,
    report: Report = None,
) -> Graph:
    """Extract, inline, resolve branches, fold constants and batch norms, and merge duplicates.

    The outputs keep their names and values. So dropout that is still active stays, unless
    `remove_dropout`. `report` is called with each line of an account of what changed.
    """
    job = Job(graph, outputs, inputs)
    before = _count(graph)
    job.changes["Unneeded operations removed"] = max(before - _count(job.graph), 0)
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
        merge_twins,
        pass_flags_in,
    ]
    obstacles: list[str] = []

    def one_round() -> bool:
        obstacles.clear()
        job.changes["Calls inlined"] += inline_everywhere(job.graph, obstacles.append)
        return job.run(passes)

    job.settle(one_round)
    job.graph.reorder(topological_order(job.graph))
    job.remarks.update(dict.fromkeys(obstacles))
    if active := list(find_dropouts(all_operations(job.graph))):
        job.remarks[f"Dropouts kept, as removing them changes results: {len(active):,}"] = None
    job.remarks[f"Operations: {before:,} before, {_count(job.graph):,} after"] = None
    return job.finish(report)


def _count(graph: Graph) -> int:
    return sum(1 for _ in all_operations(graph))
