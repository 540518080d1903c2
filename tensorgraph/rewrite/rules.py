"""Rules, each a pattern and its replacement: finding, applying and explaining them."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterable
from functools import partial
from typing import TypeAlias

from tensorgraph.analysis import unwrap_graph
from tensorgraph.builder import convert_to_tensor
from tensorgraph.errors import DTypeError, GraphError, UnknownNameError, listed
from tensorgraph.graph import Graph, Operation, Tensor, TensorInput
from tensorgraph.graph.lookup import Named, find_op, has_name, name_of
from tensorgraph.graph.traversal import all_operations
from tensorgraph.model.model import Model
from tensorgraph.rewrite.control_dependence import ControlDependence
from tensorgraph.rewrite.pass_manager import Pass, PassManager
from tensorgraph.rewrite.patterns import Match, Matcher, Pattern
from tensorgraph.rewrite.rewriter import Rewriter
from tensorgraph.values import dtypes

Replacement: TypeAlias = Callable[..., "TensorInput | tuple[TensorInput, ...] | None"]


class Rule:
    """A pattern, and the function that builds what replaces each match."""

    def __init__(self, pattern: Pattern, replacement: Replacement) -> None:
        if not isinstance(pattern, Pattern) or pattern.op_types is None:
            raise DTypeError("A rule's pattern starts with an op, as in `op.Relu(tensor('x'))`.")
        self.name: str = getattr(replacement, "__name__", "rule")
        self.pattern = pattern
        self.replacement = replacement
        self._parameters = inspect.signature(replacement).parameters
        if unbound := sorted(self._parameters.keys() - pattern.names - {"match"}):
            raise UnknownNameError(
                f"The rule {self.name} takes {listed(unbound)}, "
                f"but its pattern names {listed(sorted(pattern.names))}."
            )

    def __repr__(self) -> str:
        return f"<rule {self.name}>"

    def _try(self, rewriter: Rewriter, op: Operation) -> str:
        """Apply the rule to one op. Returns why it does not fire, or "" if it does."""
        matcher, reason = Matcher(), ""
        for match in matcher.matches(self.pattern, op.output()):
            declined: list[Match] = []
            if rewriter.replace(op, partial(self._build, match, declined)):
                return ""
            reason = "its function returns None" if declined else "a later output of the op is used"
        return reason or matcher.reason

    def _build(self, match: Match, declined: list[Match]) -> list[Tensor] | None:
        given = {"match": match, **match.bindings}
        defaults = {
            k: None if p.default is p.empty else p.default for k, p in self._parameters.items()
        }
        results = self.replacement(
            **{key: given.get(key, value) for key, value in defaults.items()}
        )
        if results is None:
            declined.append(match)
            return None
        values = results if isinstance(results, tuple) else (results,)
        return list(map(self._checked, match.root.op.outputs, values))

    def _checked(self, old: Tensor, value: TensorInput) -> Tensor:
        new = convert_to_tensor(value, preferred_dtype=old.dtype)
        is_typed_alike = new.dtype is old.dtype or dtypes.unknown in (old.dtype, new.dtype)
        if not (is_typed_alike and old.shape.is_compatible_with(new.shape)):
            raise GraphError(
                f"The rule {self.name} would replace {old!r} by {new!r}. "
                "Keep its dtype and shape, or return None for such a match."
            )
        return new


def rule(pattern: Pattern) -> Callable[[Replacement], Rule]:
    """Make a rule of the decorated function, which builds the replacement with `tg.*` calls.

    It takes any of the pattern's names, and `match`. It returns a tensor, a tuple for several
    outputs, or None to decline. A name that the matching alternative lacks is None.
    """
    return partial(Rule, pattern)


def as_pass(rules: Iterable[Rule]) -> Pass:
    """The pass that gives each op to the first of these rules that fires on it."""
    by_type: dict[str, list[Rule]] = {}
    for each in rules:
        if not isinstance(each, Rule):
            raise DTypeError(f"Expected a rule, which `@rule(pattern)` makes, but got {each!r}.")
        for op_type in each.pattern.op_types or ():
            by_type.setdefault(op_type, []).append(each)

    def apply(rewriter: Rewriter) -> None:
        for op in rewriter.find(*by_type):
            if fired := next((r for r in by_type[op.type] if not r._try(rewriter, op)), None):
                rewriter.count(f"Rule {fired.name}")

    return apply


def find(graph: Graph | Model, pattern: Pattern | Rule) -> list[Match]:
    """The first match at each tensor of a graph and its functions. Nothing is edited."""
    pattern = pattern.pattern if isinstance(pattern, Rule) else pattern
    types, matcher = pattern.op_types, Matcher()
    ops = [op for op in all_operations(unwrap_graph(graph)) if types is None or op.type in types]
    found = (next(matcher.matches(pattern, t), None) for op in ops for t in op.outputs)
    return [match for match in found if match is not None]


def explain(graph: Graph | Model, pattern: Pattern | Rule, at: Named) -> str:
    """A sentence on why a pattern does not match at an op, or a rule does not fire there.

    An op in a function goes by `function/name`.
    """
    manager = PassManager(unwrap_graph(graph))
    function = getattr(getattr(at, "graph", None), "function", None)
    path = f"{function.name}/{name_of(at)}" if function else name_of(at)
    outer, _, inner = path.partition("/")
    is_inner = outer in manager.graph.functions and not has_name(manager.graph, path)
    op = (
        find_op(manager.graph.functions[outer].graph, inner)
        if is_inner
        else find_op(manager.graph, path)
    )
    if isinstance(pattern, Rule):
        reason = pattern._try(Rewriter(manager, op.graph, ControlDependence(op.graph)), op)
        return (
            f"{pattern.name} does not fire at {path!r}: {reason}."
            if reason
            else f"{pattern.name} fires at {path!r}."
        )
    matcher = Matcher()
    if any(next(matcher.matches(pattern, tensor), None) for tensor in op.outputs):
        return f"The pattern matches at {path!r}."
    return f"The pattern does not match at {path!r}: {matcher.reason}."
