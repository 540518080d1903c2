"""Rules, each a pattern and its replacement: finding, applying and explaining them."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from itertools import islice
from typing import TypeAlias, cast

from tensorgraph.analysis import unwrap_graph
from tensorgraph.builder import convert_to_tensor
from tensorgraph.errors import DTypeError, GraphError, UnknownNameError, listed
from tensorgraph.graph import Graph, Operation, Tensor, TensorInput
from tensorgraph.graph.lookup import Named, find_op, name_of
from tensorgraph.graph.name_search import search
from tensorgraph.graph.op_types import VARIABLE_OPS
from tensorgraph.graph.traversal import all_operations
from tensorgraph.model.model import Model, resolve_keys
from tensorgraph.registry import catalog
from tensorgraph.rewrite.captures import Captures
from tensorgraph.rewrite.control_dependence import ControlDependence
from tensorgraph.rewrite.pass_manager import Pass, PassManager
from tensorgraph.rewrite.patterns import Match, Matcher, OpPattern, Pattern
from tensorgraph.rewrite.rewriter import Rewriter
from tensorgraph.values import dtypes

Replacement: TypeAlias = Callable[..., "TensorInput | tuple[TensorInput, ...] | None"]


class Rule:
    """A pattern, and the function that builds what replaces each match."""

    def __init__(self, pattern: Pattern, replacement: Replacement) -> None:
        _check_root(pattern)
        self.name: str = getattr(replacement, "__name__", "rule")
        self.pattern = pattern
        self.replacement = replacement
        self._parameters = dict(inspect.signature(replacement).parameters)
        for name, parameter in list(self._parameters.items()):
            if parameter.kind is parameter.VAR_KEYWORD:
                del self._parameters[name]
                self._parameters = dict.fromkeys(pattern.names, parameter) | self._parameters
        if unbound := sorted(self._parameters.keys() - pattern.names - {"match"}):
            raise UnknownNameError(
                f"The rule {self.name} takes {listed(unbound)}, "
                f"but its pattern names {listed(sorted(pattern.names))}."
            )

    def __repr__(self) -> str:
        return f"<rule {self.name}>"

    def where(self, test: Callable[[Tensor], object]) -> Rule:
        """The same rule, for only the ops whose first output passes a test."""
        return Rule(self.pattern.where(test), self.replacement)

    def _try(self, rewriter: Rewriter, op: Operation, captures: Captures) -> str:
        """Apply the rule to one op. Returns why it does not fire, or "" if it does."""
        matcher, reason = Matcher(value_of=captures.known_value), ""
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
        op, size = match.root.op, len(match.root.graph)
        try:
            results = self.replacement(**{k: given.get(k, value) for k, value in defaults.items()})
        except Exception as error:
            error.add_note(f"In the rule {self.name}, at {op.name!r}.")
            raise
        if results is None:
            declined.append(match)
            return None
        is_several = isinstance(results, tuple) or (isinstance(results, list) and op.outputs[1:])
        values = cast(Sequence[TensorInput], results if is_several else [results])
        if not 0 < len(values) <= len(op.outputs):
            raise GraphError(
                f"The rule {self.name} returns {len(values)} values for {op.name!r}, "
                f"which has {len(op.outputs)}. Return one for each output, or None to decline."
            )
        built = islice(reversed(op.graph._ops), len(op.graph) - size)
        if any(each.type in VARIABLE_OPS for each in built):
            raise GraphError(
                f"The rule {self.name} makes a variable, which would have no value. Use a constant."
            )
        return list(map(self._checked, op.outputs, values))

    def _checked(self, old: Tensor, value: TensorInput) -> Tensor:
        new = convert_to_tensor(value, preferred_dtype=old.dtype)
        is_typed_alike = new.dtype is old.dtype or dtypes.unknown in (old.dtype, new.dtype)
        if not (is_typed_alike and old.shape.is_compatible_with(new.shape)):
            raise GraphError(
                f"The rule {self.name} would replace {old!r} by {new!r}. "
                "Keep its dtype and shape, or return None for such a match."
            )
        return new


def _check_root(pattern: Pattern) -> None:
    if not isinstance(pattern, Pattern) or pattern.op_types is None:
        raise DTypeError("A rule's pattern starts with an op, as in `@rule(op.Relu(tensor('x')))`.")
    if isinstance(pattern, OpPattern) and pattern.index:
        raise GraphError(
            f"A rule replaces a whole op, so leave out the last `[{pattern.index}]`, "
            "and return a tuple of its outputs."
        )
    if not any(catalog.get_schema(op_type).outputs for op_type in pattern.op_types):
        raise GraphError(f"A rule replaces an op's outputs, and {pattern!r} has none.")


def rule(pattern: Pattern) -> Callable[[Replacement], Rule]:
    """Make a rule of the decorated function, which builds the replacement with `tg.*` calls.

    It takes any of the pattern's names, and `match`. It returns a tensor, a tuple for several
    outputs, or None to decline. A name that the matching alternative lacks is None.
    """
    _check_root(pattern)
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
        captures = Captures(rewriter.manager.graph)
        for op in rewriter.find(*by_type):
            firing = (each for each in by_type[op.type] if not each._try(rewriter, op, captures))
            if fired := next(firing, None):
                rewriter.count(f"Rule {fired.name}")

    return apply


def find(graph: Graph | Model, pattern: Pattern | Rule) -> list[Match]:
    """The first match at each tensor of a graph and its functions. Nothing is edited."""
    pattern = _pattern_of(pattern)
    types, matcher = pattern.op_types, Matcher(value_of=Captures(unwrap_graph(graph)).known_value)
    ops = [op for op in all_operations(unwrap_graph(graph)) if types is None or op.type in types]
    found = (next(matcher.matches(pattern, t), None) for op in ops for t in op.outputs)
    return [match for match in found if match is not None]


def _pattern_of(given: Pattern | Rule) -> Pattern:
    if not isinstance(given, Pattern | Rule):
        raise DTypeError(f"Expected a rule, or a pattern such as `op.Relu()`, but got {given!r}.")
    return given.pattern if isinstance(given, Rule) else given


def explain(graph: Graph | Model, pattern: Pattern | Rule, at: Named) -> str:
    """A sentence on why a pattern does not match at an op, or a rule does not fire there.

    `at` is an op, a tensor, or a name as the commands take it, which may be in a function.
    """
    manager = PassManager(unwrap_graph(graph))
    captures, op = Captures(manager.graph), _find_in_copy(graph, manager.graph, at)
    path = f"{op.graph.function.name}/{op.name}" if op.graph.function else op.name
    if isinstance(pattern, Rule):
        rewriter = Rewriter(manager, op.graph, ControlDependence(op.graph))
        if reason := pattern._try(rewriter, op, captures):
            return f"{pattern.name} does not fire at {path!r}: {reason}."
        return f"{pattern.name} fires at {path!r}."
    matcher = Matcher(value_of=captures.known_value)
    if any(next(matcher.matches(_pattern_of(pattern), tensor), None) for tensor in op.outputs):
        return f"The pattern matches at {path!r}."
    return f"The pattern does not match at {path!r}: {matcher.reason or 'it has no output'}."


def _find_in_copy(subject: Graph | Model, copy: Graph, at: Named) -> Operation:
    if isinstance(at, str):
        keyed = resolve_keys(subject, at, "outputs") if isinstance(subject, Model) else []
        return search(copy, keyed[0] if keyed else at).op
    function = at.graph.function if isinstance(at, Operation | Tensor) else None
    return find_op(copy.functions[function.name].graph if function else copy, name_of(at))
