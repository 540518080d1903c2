"""Expanding the fused ops of TensorFlow.js into the plain ops that libtensorflow runs."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from tensorgraph.graph.names import reserve_name
from tensorgraph.proto.graph_pb2 import DT_FLOAT, AttrValue, NodeDef
from tensorgraph.registry.catalog import get_schema

_FIRST_OPS = {
    "_FusedConv2D": "Conv2D",
    "_FusedMatMul": "MatMul",
    "FusedDepthwiseConv2dNative": "DepthwiseConv2dNative",
    "_FusedDepthwiseConv2dNative": "DepthwiseConv2dNative",
    "DepthwiseConv2d": "DepthwiseConv2dNative",
}
# What `fused_ops` may list, with the number of further inputs that each takes.
_STEPS = {"BiasAdd": 1, "Add": 1, "Prelu": 1, "NoOp": 0} | dict.fromkeys(
    ("Relu", "Relu6", "Elu", "LeakyRelu", "Sigmoid", "Tanh"), 0
)
_STEP_NAMES = {name.lower().encode(): name for name in _STEPS}


def unfused(nodes: Sequence[NodeDef]) -> Iterator[NodeDef]:
    """The nodes, with each fused one expanded. The last op of an expansion keeps the name."""
    taken = {node.name for node in nodes}
    counts: dict[str, int] = {}
    for node in nodes:
        is_fused = node.op in _FIRST_OPS or node.op == "Prelu"
        yield from (is_fused and _Expansion(node, counts, taken).build()) or [node]


class _Expansion:
    def __init__(self, fused: NodeDef, counts: dict[str, int], taken: set[str]) -> None:
        self._fused, self._counts, self._taken = fused, counts, taken
        self._attrs = {"T": AttrValue(type=DT_FLOAT), **fused.attr}
        if "leakyrelu_alpha" in fused.attr:
            self._attrs["alpha"] = fused.attr["leakyrelu_alpha"]
        self._nodes: list[NodeDef] = []

    def build(self) -> list[NodeDef]:
        """The plain nodes; none if the fusion is unknown or malformed, so that it stays."""
        fused = self._fused
        inputs = [name for name in fused.input if not name.startswith("^")]
        if fused.op == "Prelu":
            if len(inputs) != 2:
                return []
            self._add_prelu(*inputs)
        else:
            listed = self._attrs.get("fused_ops", AttrValue()).list.s
            steps = [_STEP_NAMES.get(name.lower(), "") for name in listed]
            if not all(steps) or len(inputs) != 2 + sum(_STEPS[step] for step in steps):
                return []
            value, rest = self._add(_FIRST_OPS[fused.op], *inputs[:2]), iter(inputs[2:])
            for step in steps:
                if step == "Prelu":
                    value = self._add_prelu(value, next(rest))
                elif step != "NoOp":
                    value = self._add(step, value, *(next(rest) for _ in range(_STEPS[step])))
        self._nodes[0].input.extend(name for name in fused.input if name.startswith("^"))
        self._nodes[-1].name = fused.name
        return self._nodes

    def _add_prelu(self, x: str, alpha: str) -> str:
        below_zero = self._add("Mul", alpha, self._add("Relu", self._add("Neg", x)))
        return self._add("Sub", self._add("Relu", x), below_zero)

    def _add(self, op_type: str, *inputs: str) -> str:
        """Add a node with those attrs of the fused one that its op has."""
        name = reserve_name(f"{self._fused.name}/{op_type}", self._counts, self._taken)
        attrs = {key: self._attrs[key] for key in get_schema(op_type).attrs if key in self._attrs}
        device = self._fused.device
        self._nodes.append(NodeDef(name=name, op=op_type, input=inputs, attr=attrs, device=device))
        return name
