"""Rewriting a graph until its targets take it, and telling what they still refuse."""

from __future__ import annotations

from collections.abc import Sequence

from tensorgraph.rewrite.pass_manager import Pass, PassManager
from tensorgraph.transforms.inliner import inline_everywhere
from tensorgraph.transforms.targets.target import Target

_MOST_LISTED = 5


def legalize(manager: PassManager, targets: Sequence[Target], cleanups: Sequence[Pass]) -> None:
    """Run the targets' rewrites to a fixed point, with passes that tidy what those build."""
    passes = [each for target in targets for each in target.legalizing_passes()]

    def one_round() -> bool:
        inline_everywhere(manager)
        return manager.run(*cleanups, *passes)

    manager.to_fixed_point(one_round)
    for target in targets:
        if target.encode_outputs:
            target.encode_outputs([op for op in manager.graph if op in manager.preserved])
        for encode in target.encodings:
            encode(manager.graph)
        found = [f for f in target.faults(manager.graph, is_legalized=True) if not f.is_note]
        for fault in found[:_MOST_LISTED]:
            manager.remark(
                f"Still refused: {fault.node!r}: {fault.problem}. {fault.cure}", warn=True
            )
        if len(found) > _MOST_LISTED:
            more = len(found) - _MOST_LISTED
            manager.remark(f"Still refused: {more:,} more, which `check` lists", warn=True)
