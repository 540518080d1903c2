"""Making a layering proper, as in Sugiyama's method: long edges become chains of dummy nodes."""

from __future__ import annotations

from itertools import product

from tensorgraph.layout.layered_graph import MARGIN_ORDER, Bundle, LayeredGraph, Link, Port, Vertex
from tensorgraph.layout.ranking import rank

# Dummy nodes can grow with the square of the vertices, as between the layers of a deep network and
# their gradients. Past this many, the longest bundles are routed in the margin instead.
_MAX_DUMMIES = 3000
_MAX_DUMMIES_PER_VERTEX = 6
_INNER_LINK_FACTOR = 2.5  # Links between two dummy nodes are the first to be kept straight.
_END_LINK_FACTOR = 0.75
_TURN_WEIGHT = 0.01
_SKIP_FACTOR = 0.1  # Where a skip connection leaves the main line, and where it joins it.


def fill_layers(graph: LayeredGraph) -> None:
    """Rank the vertices, and link them so that every link joins adjacent layers."""
    bottom = rank(graph) + 1
    graph.layers = [[] for _ in range(bottom + 1)]
    for vertex in graph.vertices:
        graph.layers[vertex.rank].append(vertex)
    for bundle in graph.bundles:
        if "bottom" in bundle.borders:
            bundle.borders["bottom"][1].vertex.rank = bottom
        for source in dict.fromkeys(source for source, _ in bundle.pairs):
            bundle.junctions[source.vertex.rank].uppers.append(source)
        for target in dict.fromkeys(target for _, target in bundle.pairs):
            bundle.junctions[target.vertex.rank - 1].lowers.append(target)
        bundle.first, bundle.last = min(bundle.junctions), max(bundle.junctions)
    room = _MAX_DUMMIES + _MAX_DUMMIES_PER_VERTEX * len(graph.vertices)
    for bundle in sorted(graph.bundles, key=lambda bundle: bundle.last - bundle.first):
        room -= bundle.last - bundle.first
        if room < 0:
            graph.in_margin.append(bundle)
    in_margin = set(graph.in_margin)
    for bundle in graph.bundles:
        if bundle in in_margin:
            _add_to_margin(bundle)
        else:
            _add_dummies(graph, bundle)


def _add_to_margin(bundle: Bundle) -> None:
    """One port stands for all of the dummy nodes, and the bundle crosses a border straight."""
    port = Port(Vertex())
    bundle.dummies = [port]
    for outer, _ in bundle.borders.values():
        outer.order = MARGIN_ORDER
    for channel, junction in bundle.junctions.items():
        if channel > bundle.first:
            junction.uppers.append(port)
        if channel < bundle.last:
            junction.lowers.append(port)


def _add_dummies(graph: LayeredGraph, bundle: Bundle) -> None:
    for _, inner in bundle.borders.values():
        graph.layers[inner.vertex.rank].append(inner.vertex)
    for layer in range(bundle.first + 1, bundle.last + 1):
        port = _add_dummy(graph, layer)
        bundle.dummies.append(port)
        bundle.junctions[layer - 1].lowers.append(port)
        bundle.junctions[layer].uppers.append(port)
    for channel, junction in bundle.junctions.items():
        # Where a bundle makes a U-turn, an invisible dummy node keeps its two sides together.
        uppers = junction.uppers or [_add_dummy(graph, channel)]
        lowers = junction.lowers or [_add_dummy(graph, channel + 1)]
        turns = not (junction.uppers and junction.lowers)
        forks = bundle.has_skip and any(lower.vertex.item for lower in lowers)
        for upper, lower in product(uppers, lowers):
            weight = _TURN_WEIGHT if turns else bundle.weight
            if not (upper.vertex.item or lower.vertex.item):
                weight *= 1 if turns else _INNER_LINK_FACTOR
            elif not (upper.vertex.item and lower.vertex.item):
                weight *= _END_LINK_FACTOR
            if forks and (upper in bundle.dummies if lower.vertex.item else True):
                weight *= _SKIP_FACTOR
            link = Link(upper, lower, weight)
            upper.vertex.downs.append(link)
            lower.vertex.ups.append(link)


def _add_dummy(graph: LayeredGraph, layer: int) -> Port:
    vertex = Vertex(rank=layer)
    graph.layers[layer].append(vertex)
    return Port(vertex)
