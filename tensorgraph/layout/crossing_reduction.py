"""Ordering each layer of a sheet so that few links cross."""

from __future__ import annotations

from bisect import bisect_left, bisect_right, insort
from operator import itemgetter
from typing import TypeAlias

from tensorgraph.layout.layered_graph import BYPASS_ORDER, LANES_END, Link, Pin, Sheet, Vertex
from tensorgraph.layout.scene import Group

Layers: TypeAlias = list[list[Vertex]]

_MOST_ROUNDS = 8
_PATIENCE = 2
_LARGE = 1500  # Places on a sheet, beyond which a second start is not worth its time.


class _Snapshot:
    """The order of a sheet, to go back to."""

    def __init__(self, sheet: Sheet) -> None:
        self._sheet = sheet
        self._layers = [layer.copy() for layer in sheet.layers]
        self._mirrored = {vertex for vertex in sheet.vertices if vertex.is_mirrored}

    def restore(self) -> None:
        _adopt(self._sheet.layers, self._layers)
        for vertex in self._sheet.vertices:
            if vertex.is_mirrored != (vertex in self._mirrored):
                _mirror(vertex)


def order(sheet: Sheet, outer: Vertex | None) -> None:
    """Order a sheet by itself, and tell `outer`, the vertex of its group, where the pins went."""
    layers = sheet.layers
    _adopt(layers, _depth_first(layers, upward=True))
    fewest = _improve(sheet)
    if fewest and sum(map(len, layers)) < _LARGE:
        first = _Snapshot(sheet)
        _adopt(layers, _depth_first(layers, upward=False))
        if _improve(sheet) >= fewest:
            first.restore()
    if outer:
        _publish(sheet, outer)


def reorder(sheet: Sheet, outer: Vertex) -> None:
    """Order the sheet that holds a group's borders again, now that its surroundings are known."""
    layers = sheet.layers
    if outer.is_mirrored:
        outer.is_mirrored = False
        _adopt(layers, [layer[::-1] for layer in layers])
        for vertex in _groups(sheet):
            _mirror(vertex)
    for upper, lower, weight in outer.ups:
        if lower.inner:
            lower.inner.vertex.ups.append(Link(upper, lower.inner, weight))
    for upper, lower, weight in outer.downs:
        if upper.inner:
            upper.inner.vertex.downs.append(Link(upper.inner, lower, weight))
    if _crossings_above(layers[0]) or _crossings_below(layers[-1]):
        _improve(sheet)
        _publish(sheet, outer)
    for vertex in layers[0]:
        vertex.ups.clear()
    for vertex in layers[-1]:
        vertex.downs.clear()


def place_of(pin: Pin) -> float:
    """A number that sorts the pins along a layer."""
    return pin.vertex.position + pin.order


def _publish(sheet: Sheet, outer: Vertex) -> None:
    for pins, layer in ((outer.inputs, sheet.layers[0]), (outer.outputs, sheet.layers[-1])):
        members = set(layer)
        for pin in pins:
            if pin.inner and pin.inner.vertex in members:
                pin.order = LANES_END * (pin.inner.vertex.position + 0.5) / len(layer)


def _adopt(layers: Layers, orders: Layers) -> None:
    for layer, wanted in zip(layers, orders):
        layer[:] = wanted
        _number(layer)


def _number(layer: list[Vertex]) -> None:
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


def _improve(sheet: Sheet) -> int:
    """Sweep down and up while that helps, keep the best order seen, and return its crossings."""
    layers, groups = sheet.layers, _groups(sheet)
    fewest, best, idle = _crossings(layers), _Snapshot(sheet), 0
    for sweep in range(2 * _MOST_ROUNDS):
        if not fewest or idle == 2 * _PATIENCE:
            break
        downward = sweep % 2 == 0
        for layer in layers if downward else reversed(layers):
            if len(layer) > 1:
                _sort(layer, downward)
        for layer in reversed(layers) if downward else layers:
            if len(layer) > 1:
                _exchange(layer, ties=sweep % 4 >= 2)
        for vertex in reversed(groups) if downward else groups:
            _mirror_if_better(vertex)
        crossings = _crossings(layers)
        idle = 0 if crossings < 0.98 * fewest else idle + 1
        if crossings < fewest:
            fewest, best = crossings, _Snapshot(sheet)
    best.restore()
    return fewest


def _sort(layer: list[Vertex], downward: bool) -> None:
    """Sort by the mean place of the neighbours. A vertex with none follows the one on its left."""
    keys = []
    key = -1.0
    for vertex in layer:
        links = vertex.ups if downward else vertex.downs
        if links:
            total = 0.0
            for upper, lower, _ in links:
                pin = upper if downward else lower
                total += pin.vertex.position + pin.order
            key = total / len(links)
        keys.append(key)
    layer.sort(key=lambda vertex: keys[vertex.position])
    _number(layer)


def _exchange(layer: list[Vertex], *, ties: bool) -> None:
    """Swap neighbours where that removes crossings; with `ties`, also where it only moves them."""
    entries = [
        (
            vertex,
            sorted([pin.vertex.position + pin.order for pin, _, _ in vertex.ups]),
            sorted([pin.vertex.position + pin.order for _, pin, _ in vertex.downs]),
        )
        for vertex in layer
    ]
    last = len(entries) - 1
    for i in (*range(last), *range(last - 2, -1, -1)):
        _, ups, downs = entries[i]
        _, next_ups, next_downs = entries[i + 1]
        now = _inversions(ups, next_ups) + _inversions(downs, next_downs)
        if now and now + ties > _inversions(next_ups, ups) + _inversions(next_downs, downs):
            entries[i], entries[i + 1] = entries[i + 1], entries[i]
        ties = ties and i < last - 1
    layer[:] = [vertex for vertex, _, _ in entries]
    _number(layer)


def _groups(sheet: Sheet) -> list[Vertex]:
    return [vertex for vertex in sheet.vertices if isinstance(vertex.item, Group)]


def _mirror(group: Vertex) -> None:
    """Swap left and right, which adds no crossing inside. The inside follows in `reorder`."""
    group.is_mirrored = not group.is_mirrored
    for pin in (*group.inputs, *group.outputs):
        if pin.order != BYPASS_ORDER:
            pin.order = LANES_END - pin.order


def _mirror_if_better(group: Vertex) -> None:
    if before := _count(group.ups) + _count(group.downs):
        _mirror(group)
        if _count(group.ups) + _count(group.downs) >= before:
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
    return _count([link for vertex in layer for link in vertex.ups])


def _crossings_below(layer: list[Vertex]) -> int:
    return _count([link for vertex in layer for link in vertex.downs])


def _count(links: list[Link]) -> int:
    if len(links) < 2:
        return 0
    ends = [(a.vertex.position + a.order, b.vertex.position + b.order) for a, b, _ in links]
    passed: list[float] = []
    crossings = 0
    for _, place in sorted(ends):
        crossings += len(passed) - bisect_right(passed, place)
        insort(passed, place)
    return crossings
