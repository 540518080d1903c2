"""Applying a user's own rules."""

from __future__ import annotations

from collections.abc import Iterable

from tensorgraph.graph.lookup import Names, one_or_many
from tensorgraph.rewrite.pass_manager import PassManager, Report, Subject
from tensorgraph.rewrite.registry import transform
from tensorgraph.rewrite.rules import Rule, as_pass
from tensorgraph.transforms.subgraph import Inputs, select


@transform
def rewrite(
    graph: Subject,
    rules: Rule | Iterable[Rule],
    outputs: Names | None = None,
    inputs: Inputs = (),
    *,
    report: Report = None,
) -> Subject:
    """Apply rules of `tg.rewrite`, in the graph and its functions, until none fires."""
    given: list[Rule] = one_or_many(rules)
    manager, apply = PassManager(graph, report), as_pass(given)
    select(manager, outputs, inputs)
    before = manager.changes.copy()

    def one_round() -> bool:
        nonlocal before
        before = manager.changes.copy()
        return manager.run(apply)

    manager.to_fixed_point(one_round)
    for name in manager.changes - before:
        manager.remark(f"{name} was still firing. It may match what it builds", warn=True)
    for each in given:
        if manager.changes[f"Rule {each.name}"]:
            manager.keeps_results = False
        else:
            manager.remark(f"Rule {each.name} never fired. `tg.rewrite.explain` tells why")
    return manager.finish(graph)
