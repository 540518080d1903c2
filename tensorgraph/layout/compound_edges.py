"""Splitting the edges of a compound graph at the borders of groups, with a port at each crossing.

This is the recursive layout with hierarchical ports of ELK Layered: each group is a flat graph.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Hashable
from typing import TypeAlias

from tensorgraph.layout.layered_graph import Border, Bundle, LayeredGraph, Port, Vertex
from tensorgraph.layout.scene import Edge, Group, Item, Scene
from tensorgraph.layout.through_edges import through_groups

EdgePart: TypeAlias = tuple[Bundle, Port, Port]

# A box with more data inputs than this is a hub, such as a saver: they form one bundle.
MAX_PORTS = 12


class CompoundGraph:
    """The vertices and bundles of every group, and for every edge its part in each group."""

    def __init__(self, scene: Scene) -> None:
        items = [item for item, entering in scene.root.walk() if entering]
        self.groups = [scene.root, *(item for item in items if isinstance(item, Group))]
        self.vertices = {item: Vertex(item) for item in (scene.root, *items)}
        self._bundles: dict[Group, dict[Hashable, Bundle]] = defaultdict(dict)
        self._ports: dict[Hashable, Port] = {}
        _bundle_at_hubs(scene.edges)
        self._through = through_groups(scene.edges)
        self.parts = [self._split(edge) for edge in scene.edges]

    def components(self, group: Group) -> list[LayeredGraph]:
        """The connected components of a group. All that touches its borders is in the first."""
        bundles = self._bundles[group].values()
        border = self.vertices[group]
        neighbours: dict[Vertex, list[Vertex]] = defaultdict(list)
        for bundle in bundles:
            for source, target in bundle.pairs:
                a = source.vertex if source.vertex.item else border
                b = target.vertex if target.vertex.item else border
                neighbours[a].append(b)
                neighbours[b].append(a)
        children = [self.vertices[child] for child in group.children]
        graphs: list[LayeredGraph] = []
        graph_of: dict[Vertex, LayeredGraph] = {}
        for start in [border, *children] if border in neighbours else children:
            if start not in graph_of:
                graphs.append(graph := LayeredGraph())
                stack = [start]
                while stack:
                    if (vertex := stack.pop()) not in graph_of:
                        graph_of[vertex] = graph
                        stack += neighbours[vertex]
        for vertex in children:
            graph_of[vertex].vertices.append(vertex)
        for bundle in bundles:
            source, _ = next(iter(bundle.pairs))
            bundle.graph = graph_of.get(source.vertex, graphs[0])
            bundle.graph.bundles.append(bundle)
        return graphs

    def _split(self, edge: Edge) -> list[EdgePart]:
        output, key = (edge.source, edge.control, edge.output), edge.bundle_key
        label = "" if edge.is_fan_in else edge.port
        source, target = self.vertices[edge.source], self.vertices[edge.target]
        start = self._port(output, source, source.outputs, edge.label)
        end = self._port((edge.target, key, label), target, target.inputs, label)
        leaving: list[EdgePart] = []
        entering: list[EdgePart] = []
        here, there = _parent(edge.source), _parent(edge.target)
        while here is not there:
            if here.depth >= there.depth:
                bundle = self._bundle(here, key, edge)
                outer, inner = self._border(bundle, here, "bottom")
                leaving.append((bundle, start, inner))
                start, here = outer, _parent(here)
            else:
                bundle = self._bundle(there, key, edge)
                outer, inner = self._border(bundle, there, "top")
                entering.append((bundle, inner, end))
                end, there = outer, _parent(there)
        if not edge.is_back_edge and (passed := self._through.get((key, end.vertex.item))):
            bundle = self._bundle(passed, key, edge)
            entry, top = self._border(bundle, passed, "top")
            outer, bottom = self._border(bundle, passed, "bottom")
            leaving += (self._bundle(here, key, edge), start, entry), (bundle, top, bottom)
            start, key = outer, (key, passed)
        parts = [*leaving, (self._bundle(here, key, edge), start, end), *reversed(entering)]
        for bundle, start, end in parts:
            bundle.pairs[start, end] = edge.is_back_edge
        return parts

    def _border(self, bundle: Bundle, group: Group, border: Border) -> tuple[Port, Port]:
        """The outer and the inner port by which a bundle crosses a border of its group."""
        if border not in bundle.borders:
            vertex, inner = self.vertices[group], Port(Vertex())
            outer = Port(vertex, inner=inner)
            (vertex.inputs if border == "top" else vertex.outputs).append(outer)
            bundle.borders[border] = outer, inner
        return bundle.borders[border]

    def _port(self, key: Hashable, vertex: Vertex, side: list[Port], label: str) -> Port:
        if key not in self._ports:
            self._ports[key] = Port(vertex, label)
            side.append(self._ports[key])
        return self._ports[key]

    def _bundle(self, group: Group, key: Hashable, edge: Edge) -> Bundle:
        bundles = self._bundles[group]
        if key not in bundles:
            bundles[key] = Bundle(edge.weight / 4 if edge.is_fan_in else edge.weight)
        bundles[key].has_skip |= edge.is_skip
        return bundles[key]


def _parent(item: Item) -> Group:
    assert item.parent
    return item.parent


def _bundle_at_hubs(edges: list[Edge]) -> None:
    arriving = Counter((edge.target, edge.control) for edge in edges)
    leaving = Counter(edge.source for edge in edges if edge.control)
    for edge in edges:
        most = leaving[edge.source] if edge.control else MAX_PORTS
        edge.is_fan_in |= arriving[edge.target, edge.control] > most
