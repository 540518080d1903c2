"""A tensor as a formula, such as `relu(x @ w + b)`."""

from __future__ import annotations

import re
from functools import lru_cache

from tensorgraph.analysis.roles import READS
from tensorgraph.drawing.labels import constant_text
from tensorgraph.graph import Operation, Tensor
from tensorgraph.graph.op_types import PLACEHOLDERS

# Operator precedence, as in Python.
_COMPARISON, _OR, _AND, _SUM, _PRODUCT, _SIGN, _POWER, _ATOM = range(8)

_INFIX = {
    op_type: (symbol, precedence)
    for symbol, precedence, op_types in [
        ("<", _COMPARISON, "Less"),
        ("<=", _COMPARISON, "LessEqual"),
        (">", _COMPARISON, "Greater"),
        (">=", _COMPARISON, "GreaterEqual"),
        ("==", _COMPARISON, "Equal"),
        ("!=", _COMPARISON, "NotEqual"),
        ("|", _OR, "LogicalOr"),
        ("&", _AND, "LogicalAnd"),
        ("+", _SUM, "Add AddV2 AddN BiasAdd BiasAddV1"),
        ("-", _SUM, "Sub"),
        ("*", _PRODUCT, "Mul"),
        ("/", _PRODUCT, "Div RealDiv"),
        ("//", _PRODUCT, "FloorDiv"),
        ("%", _PRODUCT, "FloorMod"),
        ("@", _PRODUCT, "MatMul BatchMatMul BatchMatMulV2 BatchMatMulV3"),
        ("**", _POWER, "Pow"),
    ]
    for op_type in op_types.split()
}
_PREFIX = {"Neg": "-", "LogicalNot": "~"}
_TRANSPOSES = (("transpose_a", "adj_x"), ("transpose_b", "adj_y"))
_MOST_ARGUMENTS = 6
_MOST_TERMS = 2000
_MOST_DEPTH = 100
_MOST_READS = 8


def to_math(tensor: Tensor, depth: int) -> str:
    """The formula down to `depth` operations; what lies beyond goes by its name."""
    return _Writer().term(tensor, min(depth, _MOST_DEPTH))[0]


@lru_cache(maxsize=4096)
def _function_name(op_type: str) -> str:
    unversioned = re.sub(r"(?<=[A-Za-z])V\d$", "", op_type)
    return re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z0-9])(?=[A-Z][a-z])", "_", unversioned).lower()


class _Writer:
    def __init__(self) -> None:
        # Shared inputs can make a formula grow exponentially with its depth.
        self._terms_left = _MOST_TERMS

    def term(self, tensor: Tensor, depth: int) -> tuple[str, int]:
        """The text, and the precedence of its outermost operator."""
        self._terms_left -= 1
        for _ in range(_MOST_READS):
            if tensor.op.type not in READS or len(tensor.op.inputs) != 1:
                break
            tensor = tensor.op.inputs[0]
        op, index = tensor.op, tensor.value_index
        if value := constant_text(op):
            return value, _SIGN if value.startswith("-") else _ATOM
        if depth <= 0 or self._terms_left < 0 or not op.inputs or op.type in PLACEHOLDERS:
            return tensor.name if index else op.name, _ATOM
        if op.type in _INFIX and 2 <= len(op.inputs) <= _MOST_ARGUMENTS:
            return self._infix(op, depth - 1)
        if op.type in _PREFIX and len(op.inputs) == 1:
            return _PREFIX[op.type] + self._operand(op.inputs[0], depth - 1, _POWER), _SIGN
        arguments = [self.term(given, depth - 1)[0] for given in op.inputs[:_MOST_ARGUMENTS]]
        arguments += ["..."] if len(op.inputs) > _MOST_ARGUMENTS else []
        call = f"{_function_name(op.type)}({', '.join(arguments)})"
        return f"{call}[{index}]" if index else call, _ATOM

    def _infix(self, op: Operation, depth: int) -> tuple[str, int]:
        symbol, precedence = _INFIX[op.type]
        operands = []
        for i, tensor in enumerate(op.inputs):
            flags = _TRANSPOSES[i] if symbol == "@" and i < 2 else ()
            if any(op.resolved.values.get(flag) is True for flag in flags):
                operands.append(self._operand(tensor, depth, _ATOM) + ".T")
            else:
                associates = precedence != _COMPARISON and (i == 0) != (precedence == _POWER)
                operands.append(self._operand(tensor, depth, precedence + (not associates)))
        return f" {symbol} ".join(operands), precedence

    def _operand(self, tensor: Tensor, depth: int, least: int) -> str:
        content, precedence = self.term(tensor, depth)
        return content if precedence >= least else f"({content})"
