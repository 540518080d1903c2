"""The list of the lowerings, in the order in which they are tried."""

from __future__ import annotations

from collections.abc import Callable

from tensorgraph.rewrite.patterns import Pattern, tensor
from tensorgraph.rewrite.rules import Replacement, Rule, rule

X = tensor("x")
FLOAT = tensor("x").where(lambda x: x.dtype.is_floating)
LOWERINGS: list[Rule] = []


def lowering(pattern: Pattern) -> Callable[[Replacement], Rule]:
    """Like `rule`, but it also binds `y`, and adds the rule to the list."""

    def register(replacement: Replacement) -> Rule:
        LOWERINGS.append(rule(pattern.named("y"))(replacement))
        return LOWERINGS[-1]

    return register
