"""Cutting edges at the borders of groups, so that each group can be laid out on its own."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Hashable
from typing import TypeAlias

from tensorgraph.layout.layered_graph import Pin, Sheet, Vertex, Wire
from tensorgraph.layout.scene import Edge, Group, Item, Scene
from tensorgraph.layout.through_edges import passages

Leg: TypeAlias = tuple[Wire, Pin, Pin]

# A box with more data inputs than this is a hub, such as a saver: they arrive as one line.
MOST_PORTS = 12


class Wiring:
    """The vertices and wires of every group, and the legs of every edge."""

    def __init__(self, scene: Scene) -> None:
        items = [item for item, entering in scene.root.walk() if entering]
        self.groups = [scene.root, *(item for item in items if isinstance(item, Group))]
        self.vertices = {item: Vertex(item) for item in (scene.root, *items)}
        self._wires: dict[Group, dict[Hashable, Wire]] = defaultdict(dict)
        self._pins: dict[Hashable, Pin] = {}
        _gather_at_hubs(scene.edges)
        self._passages = passages(scene.edges)
        self.legs = [self._cut(edge) for edge in scene.edges]

    def sheets(self, group: Group) -> list[Sheet]:
        """The connected parts of a group. All that touches its borders is on the first."""
        wires = self._wires[group].values()
        border = self.vertices[group]
        neighbours: dict[Vertex, list[Vertex]] = defaultdict(list)
        for wire in wires:
            for source, target in wire.pairs:
                a = source.vertex if source.vertex.item else border
                b = target.vertex if target.vertex.item else border
                neighbours[a].append(b)
                neighbours[b].append(a)
        children = [self.vertices[child] for child in group.children]
        sheets: list[Sheet] = []
        sheet_of: dict[Vertex, Sheet] = {}
        for start in [border, *children] if border in neighbours else children:
            if start not in sheet_of:
                sheets.append(sheet := Sheet())
                stack = [start]
                while stack:
                    if (vertex := stack.pop()) not in sheet_of:
                        sheet_of[vertex] = sheet
                        stack += neighbours[vertex]
        for vertex in children:
            sheet_of[vertex].vertices.append(vertex)
        for wire in wires:
            source, _ = next(iter(wire.pairs))
            wire.sheet = sheet_of.get(source.vertex, sheets[0])
            wire.sheet.wires.append(wire)
        return sheets

    def _cut(self, edge: Edge) -> list[Leg]:
        output, trunk = (edge.source, edge.control, edge.output), edge.trunk
        port = "" if edge.gathered else edge.port
        source, target = self.vertices[edge.source], self.vertices[edge.target]
        start = self._pin(output, source, source.outputs, edge.label)
        end = self._pin((edge.target, trunk, port), target, target.inputs, port)
        leaving: list[Leg] = []
        entering: list[Leg] = []
        here, there = _holder(edge.source), _holder(edge.target)
        while here is not there:
            if here.depth >= there.depth:
                wire = self._wire(here, trunk, edge)
                outlet, inner = self._outlet(wire, here)
                leaving.append((wire, start, inner))
                start, here = outlet, _holder(here)
            else:
                wire = self._wire(there, trunk, edge)
                inlet, inner = self._inlet(wire, there)
                entering.append((wire, inner, end))
                end, there = inlet, _holder(there)
        if not edge.loops and (passed := self._passages.get((trunk, end.vertex.item))):
            wire = self._wire(passed, trunk, edge)
            (inlet, top), (outlet, bottom) = self._inlet(wire, passed), self._outlet(wire, passed)
            leaving += (self._wire(here, trunk, edge), start, inlet), (wire, top, bottom)
            start, trunk = outlet, (trunk, passed)
        legs = [*leaving, (self._wire(here, trunk, edge), start, end), *reversed(entering)]
        for wire, start, end in legs:
            wire.pairs[start, end] = edge.loops
        return legs

    def _inlet(self, wire: Wire, group: Group) -> tuple[Pin, Pin]:
        """Where a wire comes into its group: the pin outside, and its twin inside."""
        outer = self.vertices[group]
        wire.inlet = wire.inlet or _border_pin(outer, outer.inputs)
        assert wire.inlet.inner
        return wire.inlet, wire.inlet.inner

    def _outlet(self, wire: Wire, group: Group) -> tuple[Pin, Pin]:
        outer = self.vertices[group]
        wire.outlet = wire.outlet or _border_pin(outer, outer.outputs)
        assert wire.outlet.inner
        return wire.outlet, wire.outlet.inner

    def _pin(self, key: Hashable, vertex: Vertex, side: list[Pin], label: str) -> Pin:
        if key not in self._pins:
            self._pins[key] = Pin(vertex, label)
            side.append(self._pins[key])
        return self._pins[key]

    def _wire(self, group: Group, trunk: Hashable, edge: Edge) -> Wire:
        wires = self._wires[group]
        if trunk not in wires:
            wires[trunk] = Wire(edge.weight / 4 if edge.gathered else edge.weight)
        return wires[trunk]


def _holder(item: Item) -> Group:
    assert item.parent
    return item.parent


def _border_pin(group: Vertex, side: list[Pin]) -> Pin:
    side.append(Pin(group, inner=Pin(Vertex())))
    return side[-1]


def _gather_at_hubs(edges: list[Edge]) -> None:
    arriving = Counter((edge.target, edge.control) for edge in edges)
    leaving = Counter(edge.source for edge in edges if edge.control)
    for edge in edges:
        most = leaving[edge.source] if edge.control else MOST_PORTS
        edge.gathered |= arriving[edge.target, edge.control] > most
