"""Rules that express an op by older or plainer ones, with the same meaning."""

from __future__ import annotations

from tensorgraph.builder import build
from tensorgraph.graph import Tensor
from tensorgraph.rewrite.patterns import op, tensor
from tensorgraph.rewrite.rules import rule

X, Y = tensor("x"), tensor("y")


@rule(op.AddV2(X, Y).where(lambda t: t.op.type == "AddV2"))
def add_v1(x: Tensor, y: Tensor) -> Tensor:
    return build("Add", x, y)


LOWERINGS = [add_v1]
