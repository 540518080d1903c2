"""Removing `Assert`, which no converter has a use for."""

from __future__ import annotations

from tensorgraph.rewrite.edits import forward
from tensorgraph.rewrite.pass_manager import Pass
from tensorgraph.rewrite.rewriter import Rewriter
from tensorgraph.transforms.targets.target import Target


def remove_assertions(_: Target) -> Pass:
    """What waited for one still waits for the effects and branches that it came after."""

    def apply(rewriter: Rewriter) -> None:
        for op in rewriter.find("Assert"):
            lost = rewriter.dependence.lost_with(op, op.inputs, [], True)
            forward(op, [], [*op.control_inputs, *lost])
            rewriter.count("Assertions removed")

    return apply
