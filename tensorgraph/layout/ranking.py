"""Cycle removal and layer assignment, so that edges point down and are short.

Cycles are broken greedily, after Eades, Lin and Smyth. Layers come from a longest-path layering
that is kept tight, and vertices then move down where that shortens their edges.
"""

from __future__ import annotations

import heapq
import math
from operator import add
from typing import TypeAlias

from tensorgraph.layout.compound_edges import MAX_PORTS
from tensorgraph.layout.layered_graph import LayeredGraph
from tensorgraph.layout.scene import SIDE_WEIGHT, Group

# Adjacency lists: for each vertex by number, its neighbours and the weight of the edges to each.
Arcs: TypeAlias = list[dict[int, float]]

_WIDEST_LAYER = 5000
_ROW_WIDTH = 1200  # A wider layer wraps into rows whose number grows as the root of its width.


def rank(graph: LayeredGraph) -> int:
    """Set the ranks, from 1, and return the highest."""
    count = len(graph.vertices)
    if count == 1:
        graph.vertices[0].rank = 1
        return 1
    number = {vertex: i for i, vertex in enumerate(graph.vertices)}
    after: Arcs = [{} for _ in range(count)]
    entering, leaving = [0.0] * count, [0.0] * count
    is_light = [True] * count  # Whether only light edges arrive: control edges, or a saver's.
    for bundle in graph.bundles:
        for (source, target), is_back_edge in bundle.pairs.items():
            a, b = number.get(source.vertex), number.get(target.vertex)
            if b is not None and bundle.weight >= SIDE_WEIGHT:
                is_light[b] = False
            if a is None and b is not None:
                entering[b] += bundle.weight
            elif b is None and a is not None:
                leaving[a] += bundle.weight
            elif a is not None and b is not None and a != b and not is_back_edge:
                after[a][b] = after[a].get(b, 0) + bundle.weight
    order = _acyclic_order(after)
    place = {vertex: i for i, vertex in enumerate(order)}
    after = [{b: w for b, w in after[a].items() if place[b] > place[a]} for a in range(count)]
    before = _reversed(after)
    ranks = _tight_ranks(order, before, after)
    trailing: set[int] = set()
    for a in reversed(order):
        if is_light[a] and before[a] and trailing.issuperset(after[a]):
            trailing.add(a)
    _demote(order, before, after, ranks, entering, leaving, trailing)
    side = _side_inputs(graph, order, before, after, list(map(add, entering, leaving)))
    _add_layers(graph, order, before, ranks, side)
    levels = {level: i for i, level in enumerate(sorted(set(ranks)), 1)}
    for vertex, level in zip(graph.vertices, ranks):
        vertex.rank = levels[level]
    return len(levels)


def _reversed(arcs: Arcs) -> Arcs:
    result: Arcs = [{} for _ in arcs]
    for a, neighbours in enumerate(arcs):
        for b, weight in neighbours.items():
            result[b][a] = weight
    return result


def _acyclic_order(after: Arcs) -> list[int]:
    """A topological order, but for a few light arcs in cycles, which point back."""
    before = _reversed(after)
    order: list[int] = []
    for members in _strong_components(before, after):
        order += members if len(members) == 1 else _break_cycles(members, before, after)
    return order


def _strong_components(before: Arcs, after: Arcs) -> list[list[int]]:
    """Kosaraju's algorithm, which finds the components in topological order."""
    finished: list[int] = []
    seen = [False] * len(after)
    stack = [(-1, iter(range(len(after))))]
    while stack:
        for vertex in stack[-1][1]:
            if not seen[vertex]:
                seen[vertex] = True
                stack.append((vertex, iter(after[vertex])))
                break
        else:
            finished.append(stack.pop()[0])
    components = []
    for start in reversed(finished[:-1]):
        if seen[start]:
            seen[start] = False
            components.append(members := [start])
            for vertex in members:
                for other in before[vertex]:
                    if seen[other]:
                        seen[other] = False
                        members.append(other)
    return components


def _break_cycles(members: list[int], before: Arcs, after: Arcs) -> list[int]:
    """Repeatedly take the vertex with the least ratio of incoming to outgoing weight."""
    left = set(members)
    arriving = {v: sum(w for u, w in before[v].items() if u in left) for v in members}
    departing = {v: sum(w for u, w in after[v].items() if u in left) for v in members}
    heap = sorted((arriving[v] / departing[v], v) for v in members)
    order = []
    while heap:
        _, vertex = heapq.heappop(heap)
        if vertex in left:
            left.remove(vertex)
            order.append(vertex)
            for other, weight in after[vertex].items():
                if other in left:
                    arriving[other] -= weight
                    heapq.heappush(heap, (arriving[other] / departing[other], other))
    return order


def _tight_ranks(order: list[int], before: Arcs, after: Arcs) -> list[int]:
    """Add the vertices one by one, and shift the components that each joins to just above it.

    The longest paths go first. That puts a variable by its consumer, and not by the initializer,
    which would line all variables up in one layer.
    """
    remaining = [0] * len(order)
    for vertex in reversed(order):
        remaining[vertex] = max((remaining[other] + 1 for other in after[vertex]), default=0)
    ranks = [0] * len(order)
    parts = [[vertex] for vertex in range(len(order))]
    for vertex in sorted(order, key=lambda v: (-remaining[v], -max(before[v].values(), default=0))):
        wanted = {vertex: 0}  # The rank that the vertex would have in each part, by first member.
        for other in before[vertex]:
            part = parts[other][0]
            wanted[part] = max(wanted.get(part, ranks[other]), ranks[other] + 1)
        largest = max(wanted, key=lambda part: len(parts[part]))
        for part, level in wanted.items():
            if part != largest:
                for member in parts[part]:
                    ranks[member] += wanted[largest] - level
                    parts[member] = parts[largest]
                    parts[largest].append(member)
    tops = {part[0]: min(ranks[m] for m in part) for v, part in enumerate(parts) if part[0] == v}
    return [level - tops[part[0]] for level, part in zip(ranks, parts)]


def _demote(
    order: list[int],
    before: Arcs,
    after: Arcs,
    ranks: list[int],
    entering: list[float],
    leaving: list[float],
    trailing: set[int],
) -> None:
    """Move down each vertex whose outgoing edges weigh more, with all that feeds only it.

    The `trailing` vertices, such as a saver, do not limit the move: they are pushed down after it.
    """
    upward = entering.copy()
    demoted = [False] * len(order)
    for vertex in order:
        for other, weight in before[vertex].items():
            follows = demoted[other] and len(after[other]) == 1
            upward[vertex] += upward[other] if follows else weight
        downward = sum(after[vertex].values()) + leaving[vertex]
        demoted[vertex] = downward > upward[vertex] or 0 < downward == upward[vertex] <= SIDE_WEIGHT
    bottom = max(ranks)
    for vertex in reversed(order):
        if demoted[vertex]:
            holding = [other for other in after[vertex] if other not in trailing] or after[vertex]
            ranks[vertex] = min((ranks[other] - 1 for other in holding), default=bottom)
    for vertex in order:
        if vertex in trailing:
            ranks[vertex] = max(ranks[vertex], *(ranks[other] + 1 for other in before[vertex]))


def _side_inputs(
    graph: LayeredGraph, order: list[int], before: Arcs, after: Arcs, bordering: list[float]
) -> dict[int, int]:
    """The boxes in trees of parameters that feed one vertex, and the height of each subtree."""
    heights: dict[int, int] = {}
    for vertex in order:
        if (
            len(after[vertex]) == 1
            and not (bordering[vertex] or isinstance(graph.vertices[vertex].item, Group))
            and all(
                w <= SIDE_WEIGHT and len(before[v]) <= MAX_PORTS for v, w in after[vertex].items()
            )
            and all(other in heights for other in before[vertex])
        ):
            heights[vertex] = 1 + max((heights[other] for other in before[vertex]), default=0)
    return heights


def _add_layers(
    graph: LayeredGraph, order: list[int], before: Arcs, ranks: list[int], side: dict[int, int]
) -> None:
    """Add layers: to wrap a very wide one, and for side inputs that a group would push away."""
    widths = [vertex.item.width if vertex.item else 0 for vertex in graph.vertices]
    layers: list[list[int]] = [[] for _ in range(max(ranks) + 1)]
    for vertex in order:
        widths[vertex] = max(widths[vertex], sum(widths[u] for u in before[vertex] if u in side))
    for vertex, level in enumerate(ranks):
        if vertex not in side:
            layers[level].append(vertex)
    has_group = [any(isinstance(graph.vertices[v].item, Group) for v in layer) for layer in layers]
    next_rank = 0
    for level, layer in enumerate(layers):
        height = max((side.get(other, 0) for v in layer for other in before[v]), default=0)
        next_rank += height if any(has_group[max(level - height, 0) : level]) else 0
        width = sum(widths[vertex] for vertex in layer)
        rows = round(math.sqrt(width / _ROW_WIDTH)) if width > _WIDEST_LAYER else 1
        for i, vertex in enumerate(layer):
            ranks[vertex] = next_rank + i * rows // len(layer) * (height + 1)
        next_rank += (rows - 1) * (height + 1) + 1
    for vertex in reversed(order):
        for other in before[vertex]:
            if other in side:
                ranks[other] = ranks[vertex] - 1
