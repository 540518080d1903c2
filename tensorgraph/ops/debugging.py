"""Assertions and printing."""

from __future__ import annotations

import operator
import sys
from collections.abc import Sequence
from contextlib import AbstractContextManager
from typing import TextIO

import numpy as np

from tensorgraph.builder import build, build_op, convert_alike, convert_to_tensor
from tensorgraph.builder.scopes import control_dependencies, op_scope
from tensorgraph.errors import GraphError, InvalidArgumentError
from tensorgraph.graph import Operation, Tensor, TensorInput, TensorLike
from tensorgraph.ops.rules.gradients import identity_gradient
from tensorgraph.ops.rules.shape_tables import first_input_itself, like_first_input, scalars
from tensorgraph.registry.rules import shape_rule
from tensorgraph.registry.traits import op_traits

_PLACEHOLDER = "\x00tensor\x00"
_DEBUG_IDENTITIES = "DebugIdentity DebugIdentityV2 DebugIdentityV3"
_RELATIONS = {
    "==": ("Equal", operator.eq),
    "!=": ("NotEqual", operator.ne),
    "<": ("Less", operator.lt),
    "<=": ("LessEqual", operator.le),
    ">": ("Greater", operator.gt),
    ">=": ("GreaterEqual", operator.ge),
}

shape_rule("Print")(first_input_itself)
shape_rule(_DEBUG_IDENTITIES)(like_first_input)
shape_rule("Assert Abort PrintV2 Timestamp")(scalars)
identity_gradient("Print", _DEBUG_IDENTITIES)
op_traits(_DEBUG_IDENTITIES, "DebugNanCount DebugNumericSummary", touches_files=True)
op_traits("PrintV2", touches_files=True, input_ranks={"input": 0})
op_traits("Assert", effect="check")
op_traits("Abort", effect="side_effect")


def check_numerics(tensor: TensorInput, message: str, name: str | None = None) -> Tensor:
    """The same value, but a run fails with `message` if it holds a NaN or an infinity."""
    return build("CheckNumerics", tensor, message=message, name=name)


def asserting(condition: TensorInput, *data: TensorInput) -> AbstractContextManager[None]:
    """A `with` block whose ops run only if the condition holds. Else the run fails with `data`."""
    return control_dependencies([build_op("Assert", condition, list(data))])


def assert_equal(
    x: TensorInput,
    y: TensorInput,
    data: Sequence[TensorInput] | None = None,
    summarize: int | None = None,
    message: str | None = None,
    name: str | None = None,
) -> Operation:
    """An operation that fails unless `x` and `y` are equal everywhere, after broadcasting.

    The error shows `message`, and `summarize` entries of each tensor in `data`, by default `x` and
    `y`. Constants that differ fail at once.
    """
    return assert_relation(x, "==", y, data, summarize, message, name or "assert_equal")


def assert_relation(
    x: TensorInput,
    relation: str,
    y: TensorInput,
    data: Sequence[TensorInput] | None,
    summarize: int | None,
    message: str | None,
    name: str,
) -> Operation:
    """`assert_equal`, for any of Python's six comparisons."""
    op_type, compare = _RELATIONS[relation]
    with op_scope(name, name, x, y):
        x, y = convert_alike(x, y)
        each = build(op_type, x, y)
        left, right = x.fact.constant, y.fact.constant
        if left is not None and right is not None and not np.all(compare(left, right)):
            fault = "differ" if relation == "==" else f"do not satisfy x {relation} y"
            default = "Not equal" if relation == "==" else "Assertion failed"
            raise InvalidArgumentError(f"{message or default}: {left} and {right} {fault}.")
        if data is None:
            data = [f"Expected x {relation} y.", f"x ({x.name}) = ", x, f"y ({y.name}) = ", y]
        shown = [message, *data] if message else list(data)
        holds = build("All", build("Reshape", each, [-1]), 0)
        return build_op("Assert", holds, shown, summarize=summarize)


def print(
    *inputs: object,
    output_stream: str | TextIO = "stderr",
    summarize: int = 3,
    sep: str = " ",
    end: str = "\n",
    name: str | None = None,
) -> Operation:
    """An operation that prints tensors and other values, also within lists and dicts.

    `output_stream` is `sys.stdout`, `sys.stderr` or `"file://PATH"`. Of each dimension, the first
    and last `summarize` entries are shown; all of them for -1.
    """
    standard = {id(sys.stdout): "stdout", id(sys.stderr): "stderr"}
    stream = standard.get(id(output_stream), output_stream)
    if stream not in ("stdout", "stderr") and not str(stream).startswith("file://"):
        raise GraphError(
            f"Cannot print to {stream!r}. Give sys.stdout, sys.stderr or 'file://PATH'."
        )
    tensors: list[Tensor] = []

    def render(value: object, nested: bool = True) -> str:
        if isinstance(value, TensorLike):
            tensors.append(convert_to_tensor(value))
            return _PLACEHOLDER
        if isinstance(value, dict):
            return "{" + ", ".join(f"{key!r}: {render(item)}" for key, item in value.items()) + "}"
        if isinstance(value, list | tuple):
            items = ", ".join(map(render, value))
            return f"[{items}]" if isinstance(value, list) else f"({items})"
        return repr(value) if nested else str(value)

    with op_scope(name, "print", inputs) as scope:
        template = sep.join([render(value, nested=False) for value in inputs])
        text = build(
            "StringFormat",
            tensors,
            template=template,
            placeholder=_PLACEHOLDER,
            summarize=summarize,
        )
        return build_op("PrintV2", text, output_stream=stream, end=end, name=scope)
