"""Crossing reduction: layer sweeps with Sugiyama's barycenter heuristic.

As in Graphviz's dot (Gansner et al.), it starts from a depth-first order and transposes neighbours.
"""

from __future__ import annotations

from bisect import bisect_left, bisect_right, insort
from operator import itemgetter
from typing import TypeAlias

from tensorgraph.layout.layered_graph import (
    MARGIN_ORDER,
    MAX_PORT_ORDER,
    LayeredGraph,
    Link,
    Port,
    Vertex,
)
from tensorgraph.layout.scene import Group

Layers: TypeAlias = list[list[Vertex]]

_MAX_ROUNDS = 8
_PATIENCE = 2
_LARGE = 1500  # Vertices, beyond which a second initial order is not worth its time.


class _Snapshot:
    """A saved order of all layers."""

    def __init__(self, graph: LayeredGraph) -> None:
        self._graph = graph
        self._layers = [layer.copy() for layer in graph.layers]
        self._mirrored = {vertex for vertex in graph.vertices if vertex.is_mirrored}

    def restore(self) -> None:
        _set_order(self._graph.layers, self._layers)
        for vertex in self._graph.vertices:
            if vertex.is_mirrored != (vertex in self._mirrored):
                _mirror(vertex)


def reduce_crossings(graph: LayeredGraph, outer: Vertex | None) -> None:
    """Order a component on its own, then the ports of `outer`, the vertex of its group."""
    layers = graph.layers
    _set_order(layers, _depth_first(layers, upward=True))
    fewest = _sweep_layers(graph)
    if fewest and sum(map(len, layers)) < _LARGE:
        first = _Snapshot(graph)
        _set_order(layers, _depth_first(layers, upward=False))
        if _sweep_layers(graph) >= fewest:
            first.restore()
    if outer:
        _order_outer_ports(graph, outer)


def refine_order(graph: LayeredGraph, outer: Vertex) -> None:
    """Order the component at a group's borders again, now that the outside is ordered."""
    layers = graph.layers
    if outer.is_mirrored:
        outer.is_mirrored = False
        _set_order(layers, [layer[::-1] for layer in layers])
        for vertex in _groups(graph):
            _mirror(vertex)
    for upper, lower, weight in outer.ups:
        if lower.inner:
            lower.inner.vertex.ups.append(Link(upper, lower.inner, weight))
    for upper, lower, weight in outer.downs:
        if upper.inner:
            upper.inner.vertex.downs.append(Link(upper.inner, lower, weight))
    if _crossings_above(layers[0]) or _crossings_below(layers[-1]):
        _sweep_layers(graph)
        _order_outer_ports(graph, outer)
    for vertex in layers[0]:
        vertex.ups.clear()
    for vertex in layers[-1]:
        vertex.downs.clear()


def port_position(port: Port) -> float:
    """The sort key of a port along its layer."""
    return port.vertex.position + port.order


def _order_outer_ports(graph: LayeredGraph, outer: Vertex) -> None:
    for ports, layer in ((outer.inputs, graph.layers[0]), (outer.outputs, graph.layers[-1])):
        members = set(layer)
        for port in ports:
            if port.inner and port.inner.vertex in members:
                port.order = MAX_PORT_ORDER * (port.inner.vertex.position + 0.5) / len(layer)


def _set_order(layers: Layers, orders: Layers) -> None:
    for layer, wanted in zip(layers, orders):
        layer[:] = wanted
        _renumber(layer)


def _renumber(layer: list[Vertex]) -> None:
    for position, vertex in enumerate(layer):
        vertex.position = position


def _depth_first(layers: Layers, *, upward: bool) -> Layers:
    """An order without crossings for a tree, with inputs from left to right."""
    result: Layers = [[] for _ in layers]
    seen: set[Vertex] = set()
    stack = [vertex for layer in (layers if upward else layers[::-1]) for vertex in layer[::-1]]
    while stack:
        vertex = stack.pop()
        if vertex not in seen:
            seen.add(vertex)
            result[vertex.rank].append(vertex)
            if upward:
                ends = [(lower.order, upper.vertex) for upper, lower, _ in vertex.ups]
            else:
                ends = [(upper.order, lower.vertex) for upper, lower, _ in vertex.downs]
            ends.sort(key=itemgetter(0))
            stack += [neighbour for _, neighbour in reversed(ends)]
    return result


def _sweep_layers(graph: LayeredGraph) -> int:
    """Sweep down and up while that helps, keep the best order seen, and return its crossings."""
    layers, groups = graph.layers, _groups(graph)
    fewest, best, idle = _crossings(layers), _Snapshot(graph), 0
    for sweep in range(2 * _MAX_ROUNDS):
        if not fewest or idle == 2 * _PATIENCE:
            break
        downward = sweep % 2 == 0
        for layer in layers if downward else reversed(layers):
            if len(layer) > 1:
                _sort_by_barycenter(layer, downward)
        for layer in reversed(layers) if downward else layers:
            if len(layer) > 1:
                _transpose(layer, ties=sweep % 4 >= 2)
        for vertex in reversed(groups) if downward else groups:
            _mirror_if_better(vertex)
        crossings = _crossings(layers)
        idle = 0 if crossings < 0.98 * fewest else idle + 1
        if crossings < fewest:
            fewest, best = crossings, _Snapshot(graph)
    best.restore()
    return fewest


def _sort_by_barycenter(layer: list[Vertex], downward: bool) -> None:
    """Sort by the mean position of the neighbours. A vertex with none follows its left one."""
    keys = []
    key = -1.0
    for vertex in layer:
        links = vertex.ups if downward else vertex.downs
        if links:
            total = 0.0
            for upper, lower, _ in links:
                total += port_position(upper if downward else lower)
            key = total / len(links)
        keys.append(key)
    layer.sort(key=lambda vertex: keys[vertex.position])
    _renumber(layer)


def _transpose(layer: list[Vertex], *, ties: bool) -> None:
    """Swap neighbours where that removes crossings; with `ties`, also where it only moves them."""
    above = [sorted([port_position(link.upper) for link in vertex.ups]) for vertex in layer]
    below = [sorted([port_position(link.lower) for link in vertex.downs]) for vertex in layer]
    entries = list(zip(layer, above, below))
    last = len(entries) - 1
    for i in (*range(last), *range(last - 2, -1, -1)):
        _, ups, downs = entries[i]
        _, next_ups, next_downs = entries[i + 1]
        now = _inversions(ups, next_ups) + _inversions(downs, next_downs)
        if now and now + ties > _inversions(next_ups, ups) + _inversions(next_downs, downs):
            entries[i], entries[i + 1] = entries[i + 1], entries[i]
        ties = ties and i < last - 1
    layer[:] = [vertex for vertex, _, _ in entries]
    _renumber(layer)


def _groups(graph: LayeredGraph) -> list[Vertex]:
    return [vertex for vertex in graph.vertices if isinstance(vertex.item, Group)]


def _mirror(group: Vertex) -> None:
    """Swap left and right, which adds no crossing inside. The inside follows in `refine_order`."""
    group.is_mirrored = not group.is_mirrored
    for port in (*group.inputs, *group.outputs):
        if port.order != MARGIN_ORDER:
            port.order = MAX_PORT_ORDER - port.order


def _mirror_if_better(group: Vertex) -> None:
    if before := _count_crossings(group.ups) + _count_crossings(group.downs):
        _mirror(group)
        if _count_crossings(group.ups) + _count_crossings(group.downs) >= before:
            _mirror(group)


def _inversions(left: list[float], right: list[float]) -> int:
    """How many pairs from two sorted lists have the left one greater."""
    if not left or not right or left[-1] <= right[0]:
        return 0
    if len(left) <= len(right):
        return sum([bisect_left(right, place) for place in left])
    return sum([len(left) - bisect_right(left, place) for place in right])


def _crossings(layers: Layers) -> int:
    return sum(map(_crossings_above, layers)) + _crossings_below(layers[-1])


def _crossings_above(layer: list[Vertex]) -> int:
    return _count_crossings([link for vertex in layer for link in vertex.ups])


def _crossings_below(layer: list[Vertex]) -> int:
    return _count_crossings([link for vertex in layer for link in vertex.downs])


def _count_crossings(links: list[Link]) -> int:
    if len(links) < 2:
        return 0
    ends = [(a.vertex.position + a.order, b.vertex.position + b.order) for a, b, _ in links]
    passed: list[float] = []
    crossings = 0
    for _, place in sorted(ends):
        crossings += len(passed) - bisect_right(passed, place)
        insort(passed, place)
    return crossings
