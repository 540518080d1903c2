"""Finding what a user means by a short name, also inside functions. `lookup` takes exact ones.

An op's path is its name after those of the calls that lead to it, as inlining would name it.
The first of these that fits any op decides:

1. its name, its path, or `function/name`;
2. the end of its path, from a `/`;
3. the same without the number that Keras 3 adds to each scope: `dense/Relu` for `dense_1/Relu`;
4. a scope, given in any of these ways, which stands for its last op.
"""

from __future__ import annotations

import re
import warnings
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import cache
from itertools import product
from typing import NamedTuple

from tensorgraph.errors import GraphError, LimitError, Notice, UnknownNameError, listed, suggest
from tensorgraph.graph.call_graph import callee
from tensorgraph.graph.graph import Graph
from tensorgraph.graph.lookup import find_op, has_name
from tensorgraph.graph.op_types import VARIABLE_OPS
from tensorgraph.graph.operation import Operation
from tensorgraph.graph.serde.node_def import split_index
from tensorgraph.graph.traversal import (
    all_operations,
    ancestors,
    called_functions,
    descendants,
    reachable,
)

_MOST_CALLS = 100_000
_NUMBER = re.compile(r"_\d+$")


class Site(NamedTuple):
    """An operation, and the calls, branches and loops that lead to it from the outermost on."""

    calls: tuple[Operation, ...]
    op: Operation
    output: int | None = None
    layer: Collection[Operation] = ()
    """Where a scope was named: all its operations."""

    @property
    def path(self) -> str:
        return "/".join(op.name for op in (*self.calls, self.op))

    @property
    def name(self) -> str:
        """A name to print. Two branches have one path, so their ops go by their function."""
        function, is_plain = self.op.graph.function, all(map(callee, self.calls))
        name = self.path if is_plain or not function else f"{function.name}/{self.op.name}"
        return name if self.output is None else f"{name}:{self.output}"


def search(
    graph: Graph, name: str, roots: Collection[Operation] = (), *, layers: bool = True
) -> Site:
    """The one operation or tensor that `name` means. Of several, what `roots` need comes first.

    The default roots are the users of a TF2 model's default signature's inputs.
    """
    stem, index = split_index(name := name.removeprefix("^"))
    if has_name(graph, name):
        return Site((), find_op(graph, name), None if name in graph else index)
    served = (op for op in graph if op.name.startswith("serving_default_") and not op.inputs)
    preferred = ancestors(roots) if roots else descendants(served)
    for found in _readings(graph, stem, layers):
        found = [s for s in found if (*s.calls, s.op)[0] in preferred] or found
        if len(by_name := {site.name: site for site in found}) > 1:
            raise GraphError(f"{name!r} is ambiguous. Name one of {listed(by_name)}.")
        if found:
            return found[0] if index is None else found[0]._replace(output=index)
    hint = suggest(stem, (op.name for op in all_operations(graph)))
    raise UnknownNameError(f"The graph has no operation {stem!r}.{hint}")


def at_path(graph: Graph, name: str) -> Site | None:
    """The operation inside plain calls that has just this path, or whose tensor has."""
    path = split_index(name)[0]
    sites = _sites(graph, lambda op: path.endswith(f"/{op.name}"))
    return next((site for site in sites if site.name == path == site.path), None)


def _readings(graph: Graph, name: str, layers: bool) -> Iterator[list[Site]]:
    """What `name` could mean, by each rule in turn."""
    words = name.rstrip("/").split("/")
    if not name.endswith("/"):
        sites = _sites(graph, lambda op: op.name.rpartition("/")[2] == words[-1])
        yield [site for site in sites if name in (site.path, _in_function(site))]
        ending = [site for site in sites if site.path.endswith(f"/{name}")]
        numbered = [s for s in sites if _has_keras_numbers(s.path.split("/")[:-1], words[:-1])]
        is_numbered = any(map(_NUMBER.search, words[:-1]))
        if ending and is_numbered and (others := [s.name for s in numbered if s not in ending]):
            message = f"{name!r} is taken as written. Keras's layer of that name has {others[0]!r}."
            warnings.warn(message, Notice, stacklevel=2)
        yield ending
        yield numbered
    if layers:
        yield from _layers(graph, words)


def _in_function(site: Site) -> str:
    function = site.op.graph.function
    return f"{function.name}/{site.op.name}" if function else site.op.name


def _has_keras_numbers(scopes: list[str], words: list[str]) -> bool:
    """Whether the scopes end in these words, with a number on some.

    Keras 3 numbers the model's scope too, which tells its layers from TF1's `dense_1`.
    """
    if not words or len(scopes) < max(len(words), 2):
        return False
    bare = [_NUMBER.sub("", scope) for scope in scopes]
    pairs = zip(reversed(words), reversed(scopes), reversed(bare))
    return bare[-2] != scopes[-2] and all(word in spellings for word, *spellings in pairs)


def _sites(graph: Graph, test: Callable[[Operation], bool]) -> list[Site]:
    """The operations that pass a test, each once for every chain of calls that leads to it."""

    @cache
    def scan(body: Graph) -> tuple[list[Operation], list[tuple[Operation, Graph]]]:
        ops = body.function.operations if body.function else list(body)
        return list(filter(test, ops)), [(op, f.graph) for op in ops for f in called_functions(op)]

    @cache
    def has_any(body: Graph) -> bool:
        return any(scan(b)[0] for b in reachable([body], lambda b: [g for _, g in scan(b)[1]]))

    found: list[Site] = []
    queue: list[tuple[tuple[Operation, ...], Graph]] = [((), graph)]
    for calls, body in queue:
        ops, inner = scan(body)
        found += [Site(calls, op) for op in ops]
        queue += [((*calls, op), each) for op, each in inner if op not in calls and has_any(each)]
        if len(queue) > _MOST_CALLS:
            raise LimitError(f"More than {_MOST_CALLS:,} chains of calls lead to that name.")
    return found


def _layers(graph: Graph, words: list[str]) -> Iterator[list[Site]]:
    """The last ops of the scopes with just this name, with this ending, and with Keras's number."""
    members: defaultdict[tuple[tuple[Operation, ...], Graph, str], list[Operation]]
    members, ranks = defaultdict(list), {}
    for site in _sites(graph, lambda op: words[-1] in op.name.rpartition("/")[0]):
        scopes = site.path.split("/")[:-1]
        for end in range(len(scopes) - site.op.name.count("/") + 1, len(scopes) + 1):
            is_ending = scopes[:end][-len(words) :] == words
            if is_ending or _has_keras_numbers(scopes[:end], words):
                key = site.calls, site.op.graph, "/".join(scopes[:end])
                members[key].append(site.op)
                # The scope `dense_1` is Keras 3's layer `dense`, so that name may mean either.
                is_rival = is_ending or _NUMBER.search(words[-1])
                ranks[key] = 0 if is_ending and end == len(words) else 1 if is_rival else 2
    # The ops in a layer's loop have its scope too.
    for rank, is_plain in product(range(3), (True, False)):
        keys = [k for k in members if ranks[k] == rank and all(map(callee, k[0])) == is_plain]
        yield [
            Site(key[0], *last, members[key]) for key in keys for last in last_results(members[key])
        ]


def last_results(ops: Iterable[Operation]) -> list[tuple[Operation, int | None]]:
    """The results that a scope computes from outside tensors. Its weights' ops are none of them."""
    inside = dict.fromkeys(ops)

    def consumers(op: Operation) -> list[Operation]:
        return [user for tensor in op.outputs for user in tensor.consumers()]

    def is_entry(op: Operation) -> bool:
        is_of_weights = op.type == "ReadVariableOp" or any(
            tensor.op.type in VARIABLE_OPS for tensor in op.inputs[:1] if tensor.op in inside
        )
        return not is_of_weights and any(tensor.op not in inside for tensor in op.inputs)

    computed = reachable(
        filter(is_entry, inside), lambda op: filter(inside.__contains__, consumers(op))
    )
    ends = [op for op in computed if op.outputs and inside.keys().isdisjoint(consumers(op))]
    used = [tensor for op in ends for tensor in op.outputs if tensor.consumers()]
    return [(t.op, t.value_index or None) for t in used] or [(op, None) for op in ends]
