"""TF1's way to replace gradients: rules under a name, and blocks that give ops such a rule."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial
from typing import TypeVar

from tensorgraph.autodiff.paths import RULE_ATTR
from tensorgraph.builder.scopes import get_default_graph
from tensorgraph.errors import UnknownNameError, suggest
from tensorgraph.graph import Graph
from tensorgraph.ops.rules.gradients import Gradients
from tensorgraph.registry.rules import GRADIENT_RULES, GradientRule

_Rule = TypeVar("_Rule", bound=Callable[..., Gradients])
_open_blocks: ContextVar[tuple[Callable[[], None], ...]] = ContextVar("overrides", default=())


def register_gradient(op_type: str) -> Callable[[_Rule], _Rule]:
    """A decorator for the gradient rule of an op type, or of a name for `gradient_override_map`."""

    def register(rule: _Rule) -> _Rule:
        GRADIENT_RULES[op_type] = GradientRule(rule)
        return rule

    return register


@contextmanager
def gradient_override_map(graph: Graph, op_type_map: Mapping[str, str]) -> Iterator[None]:
    """Differentiate the block's ops of some types by the rules of other names."""
    for name in op_type_map.values():
        if name not in GRADIENT_RULES:
            raise UnknownNameError(
                f"There is no gradient rule {name!r}.{suggest(name, GRADIENT_RULES)} "
                "Register it first, with `RegisterGradient`."
            )
    if (default := get_default_graph()).functions.graph is graph:
        graph = default  # Perhaps a body that is being traced.
    mark = partial(_mark, graph, len(graph), set(graph.functions), op_type_map)
    token = _open_blocks.set((mark, *_open_blocks.get()))
    try:
        yield
    finally:
        _open_blocks.reset(token)
        mark()


def mark_open_blocks() -> None:
    """Apply the overrides of the enclosing blocks, the innermost first, to their ops so far."""
    for mark in _open_blocks.get():
        mark()


def _mark(graph: Graph, size: int, functions: set[str], op_type_map: Mapping[str, str]) -> None:
    bodies = [graph.functions[name].graph for name in graph.functions if name not in functions]
    for op in [*graph.get_operations()[size:], *(op for body in bodies for op in body)]:
        if op.type in op_type_map and RULE_ATTR not in op.attrs:
            op.graph.set_attr(op, RULE_ATTR, op_type_map[op.type])
