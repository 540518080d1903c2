"""From the names that a user gives to a transform or a command, to the names of nodes."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Literal

from tensorgraph.errors import GraphError
from tensorgraph.graph import Graph, Operation
from tensorgraph.graph.call_graph import callee
from tensorgraph.graph.effects import Effects
from tensorgraph.graph.lookup import ExactName, Named, Names, has_name, name_of, one_or_many
from tensorgraph.graph.name_search import Site, at_path, search
from tensorgraph.graph.traversal import ancestors, descendants
from tensorgraph.model.model import Model, meant_key, resolve_keys
from tensorgraph.model.signature import DEFAULT_SIGNATURE, producers
from tensorgraph.rewrite.control_dependence import ControlDependence
from tensorgraph.transforms.inliner import inline_calls


def find_names(
    subject: Graph | Model,
    items: Names,
    side: Literal["inputs", "outputs"],
    signature: str = DEFAULT_SIGNATURE,
) -> list[str]:
    """`find_name` for one item or several, among which may be the keys of signatures."""
    found: list[str] = []
    given: list[Named] = one_or_many(items)
    for item in given:
        keyed = resolve_keys(subject, item, side) if isinstance(subject, Model) else []
        if keyed and not isinstance(item, ExactName) and keyed != [name_of(item)]:
            found += map(ExactName, keyed)
        else:
            found.append(find_name(subject, item, signature))
    return list(dict.fromkeys(found))


def find_name(
    subject: Graph | Model, item: Named, signature: str = DEFAULT_SIGNATURE, *, layers: bool = True
) -> str:
    """The exact name of what `item` means, or the name that `reveal` will give it."""
    graph = subject.graph if isinstance(subject, Model) else subject
    if not isinstance(item, str) or isinstance(item, ExactName) or has_name(graph, item):
        return ExactName(name_of(item))
    chosen = isinstance(subject, Model) and subject.signatures.get(meant_key(subject, signature))
    site = search(graph, item, producers(chosen.outputs) if chosen else (), layers=layers)
    if holder := next((op for op in site.calls if not callee(op)), None):
        raise GraphError(
            f"{site.name!r} is inside the {holder.type} {holder.name!r}, so it has no one value. "
            "Name a tensor before or after that."
        )
    return ExactName(site.name)


def reveal(graph: Graph, names: Iterable[str]) -> None:
    """In place: inline the calls that lead to what `find_name` has found inside functions.

    Find all names first, as `function/name` means nothing once that function is inlined.
    """
    for name in names:
        if not has_name(graph, name) and (site := at_path(graph, name)):
            _inline_to(graph, site)


def resolve_names(
    subject: Graph | Model,
    items: Names,
    side: Literal["inputs", "outputs"],
    signature: str = DEFAULT_SIGNATURE,
) -> list[str]:
    """Find these names, and reveal them."""
    names = find_names(subject, items, side, signature)
    reveal(subject.graph if isinstance(subject, Model) else subject, names)
    return names


def _inline_to(graph: Graph, site: Site) -> None:
    before, effects = set(graph), Effects()
    inline_calls(graph, site.calls[:1], effects)
    added = {op.name: op for op in graph if op not in before}
    if site.path not in added or not (added[site.path].type == site.op.type or callee(site.op)):
        raise GraphError(
            f"Cannot reach {site.path!r}, as a call is not inlined or the name is taken. "
            "Apply `inline_functions`, which says why, and name a node of its result."
        )
    _drop_needless_order(graph, [site.calls[0], *added.values()], effects)


def _drop_needless_order(graph: Graph, inlined: list[Operation], effects: Effects) -> None:
    """A call waits for all its inputs, so a part of it would need those that it does not use."""
    acting = [op for op in graph if effects.must_run(op)]
    earlier, later = ancestors(acting), descendants(acting)
    dependence = ControlDependence(graph, effects)

    def matters(op: Operation) -> bool:
        return op in later or dependence.is_predicated(op.output())

    for op in inlined:
        if op.control_inputs and op not in earlier:
            graph.update(op, control_inputs=[c for c in op.control_inputs if matters(c)])
