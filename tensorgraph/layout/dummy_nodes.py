"""Filling the layers of a sheet: its vertices, its borders, and lanes for the longer wires."""

from __future__ import annotations

from itertools import product

from tensorgraph.layout.layered_graph import BYPASS_ORDER, Junction, Link, Pin, Sheet, Vertex, Wire
from tensorgraph.layout.ranking import rank

# Lanes can grow with the square of the vertices, as between the layers of a deep network and their
# gradients. Past this many places in layers, the longest wires bypass the layers instead.
_LANE_PLACES = 3000
_LANE_PLACES_PER_VERTEX = 6
_LANE_FACTOR = 2.5  # A lane would sooner stay straight than the links of its own weight.
_LANE_END_FACTOR = 0.75
_TURN_WEIGHT = 0.01


def fill_layers(sheet: Sheet) -> None:
    """Rank the vertices, and link them so that every link joins adjacent layers."""
    bottom = rank(sheet) + 1
    sheet.layers = [[] for _ in range(bottom + 1)]
    for vertex in sheet.vertices:
        sheet.layers[vertex.rank].append(vertex)
    for wire in sheet.wires:
        if wire.outlet and wire.outlet.inner:
            wire.outlet.inner.vertex.rank = bottom
        for source in dict.fromkeys(source for source, _ in wire.pairs):
            _junction(wire, source.vertex.rank).uppers.append(source)
        for target in dict.fromkeys(target for _, target in wire.pairs):
            _junction(wire, target.vertex.rank - 1).lowers.append(target)
        wire.first, wire.last = min(wire.junctions), max(wire.junctions)
    room = _LANE_PLACES + _LANE_PLACES_PER_VERTEX * len(sheet.vertices)
    for wire in sorted(sheet.wires, key=lambda wire: wire.last - wire.first):
        room -= wire.last - wire.first
        if room < 0:
            sheet.bypasses.append(wire)
    bypasses = set(sheet.bypasses)
    for wire in sheet.wires:
        if wire in bypasses:
            _add_bypass(wire)
        else:
            _add_lane(sheet, wire)


def _junction(wire: Wire, channel: int) -> Junction:
    if channel not in wire.junctions:
        wire.junctions[channel] = Junction()
    return wire.junctions[channel]


def _add_bypass(wire: Wire) -> None:
    """One pin stands for the whole lane, and the lane goes straight through a border."""
    pin = Pin(Vertex())
    wire.lane = [pin]
    for outer in (wire.inlet, wire.outlet):
        if outer and outer.inner:
            outer.order = BYPASS_ORDER
    for channel, junction in wire.junctions.items():
        if channel > wire.first:
            junction.uppers.append(pin)
        if channel < wire.last:
            junction.lowers.append(pin)


def _add_lane(sheet: Sheet, wire: Wire) -> None:
    for outer in (wire.inlet, wire.outlet):
        if outer and outer.inner:
            sheet.layers[outer.inner.vertex.rank].append(outer.inner.vertex)
    for layer in range(wire.first + 1, wire.last + 1):
        pin = _add_place(sheet, layer)
        wire.lane.append(pin)
        _junction(wire, layer - 1).lowers.append(pin)
        _junction(wire, layer).uppers.append(pin)
    for channel, junction in wire.junctions.items():
        # A wire that turns round is tied to an unseen place, which keeps its two sides together.
        uppers = junction.uppers or [_add_place(sheet, channel)]
        lowers = junction.lowers or [_add_place(sheet, channel + 1)]
        turns = not (junction.uppers and junction.lowers)
        for upper, lower in product(uppers, lowers):
            weight = _TURN_WEIGHT if turns else wire.weight
            if not (upper.vertex.item or lower.vertex.item):
                weight *= 1 if turns else _LANE_FACTOR
            elif not (upper.vertex.item and lower.vertex.item):
                weight *= _LANE_END_FACTOR
            link = Link(upper, lower, weight)
            upper.vertex.downs.append(link)
            lower.vertex.ups.append(link)


def _add_place(sheet: Sheet, layer: int) -> Pin:
    vertex = Vertex(rank=layer)
    sheet.layers[layer].append(vertex)
    return Pin(vertex)
