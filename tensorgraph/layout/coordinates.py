"""Coordinate assignment: the x of each vertex and port, so that the heaviest links are vertical.

After Brandes and Köpf, vertices are aligned into blocks, which are compacted horizontally. One
weighted alignment replaces their four, and sweeps then balance the blocks.
"""

from __future__ import annotations

import math
from bisect import bisect_left
from collections import defaultdict
from itertools import accumulate, pairwise
from operator import add

from tensorgraph.layout import text
from tensorgraph.layout.crossing_reduction import port_position
from tensorgraph.layout.layered_graph import LayeredGraph, Link, Port, Vertex
from tensorgraph.layout.outlines import LABEL_GAP, corner_width
from tensorgraph.layout.scene import Box

_ITEM_GAP = 16.0
_ITEM_DUMMY_GAP = 12.0
DUMMY_GAP = 8.0
_PORT_GAP = 12.0
_CENTRING_ROOM = 24.0
_MIN_ALIGNED_WEIGHT = 0.02
_SWEEPS = 3
# Alignment may make a component this much wider than its widest layer.
_STRETCH = 1.1
_SLACK = 100.0


class _Block:
    """Vertically aligned vertices, which move as one. Each list pairs a block with a distance."""

    __slots__ = ("bounds", "in_degree", "lefts", "members", "neighbours", "rights", "x")

    def __init__(self) -> None:
        self.members: list[Vertex] = []
        self.lefts: list[tuple[_Block, float]] = []
        self.rights: list[tuple[_Block, float]] = []
        self.neighbours: list[tuple[_Block, float, float]] = []
        self.bounds = 0.0, 0.0
        self.in_degree = 0
        self.x = 0.0


def assign_x(graph: LayeredGraph, is_sideways: bool) -> None:
    """Set every x, from 0 at the left, and the graph's width. Inner groups have their sizes."""
    above: dict[Vertex, Link] = {}
    below: dict[Vertex, Link] = {}
    for layer in graph.layers[1:]:
        for link in _aligned_links(layer):
            above[link.lower.vertex] = below[link.upper.vertex] = link
    for vertex in graph.vertices:
        if isinstance(vertex.item, Box):
            _place_ports(vertex, vertex.item, above.get(vertex), below.get(vertex), is_sideways)
    blocks = _blocks(graph, above)
    order = _compact_left(blocks)
    to_right = _room_to_right(graph)
    limit = _STRETCH * max(v.left + to_right[v] for v in to_right) + _SLACK
    if max(block.x + vertex.x + vertex.right for vertex, block in blocks.items()) > limit:
        _split_to_fit(graph, order, above, to_right, limit)
        blocks = _blocks(graph, above)
        order = _compact_left(blocks)
    _balance(order)
    for vertex, block in blocks.items():
        vertex.x += round(block.x)
    start = min(vertex.x - vertex.left for vertex in blocks)
    for vertex in blocks:
        vertex.x -= start
    graph.width = max(vertex.x + vertex.right for vertex in blocks)


def _aligned_links(layer: list[Vertex]) -> list[Link]:
    """Links into a layer that neither cross nor share a vertex: the heaviest, then the middle."""
    links = [link for v in layer for link in v.ups if link.weight >= _MIN_ALIGNED_WEIGHT]
    if len(links) < 2:
        return links
    links.sort(key=lambda link: (port_position(link.upper), port_position(link.lower)))
    fans: dict[Vertex, list[Link]] = defaultdict(list)
    for link in links:
        fans[link.upper.vertex].append(link)
        fans[link.lower.vertex].append(link)
    off_centre: dict[Link, int] = defaultdict(int)
    for fan in fans.values():
        for i, link in enumerate(fan):
            off_centre[link] += abs(2 * i + 1 - len(fan))
    uppers: list[int] = []
    lowers: list[int] = []
    chosen = []
    for link in sorted(links, key=lambda link: (-link.weight, off_centre[link])):
        upper, lower = link.upper.vertex.position, link.lower.vertex.position
        i = bisect_left(uppers, upper)
        if (i == 0 or lowers[i - 1] < lower) and (
            i == len(uppers) or (uppers[i] > upper and lowers[i] > lower)
        ):
            uppers.insert(i, upper)
            lowers.insert(i, lower)
            chosen.append(link)
    return chosen


def _place_ports(
    vertex: Vertex, box: Box, above: Link | None, below: Link | None, is_sideways: bool
) -> None:
    """Order a box's ports by their neighbours, and make room for them and their labels."""
    inputs = _sorted_ports(vertex.inputs, [(lower, upper) for upper, lower, _ in vertex.ups])
    outputs = _sorted_ports(vertex.outputs, [(upper, lower) for upper, lower, _ in vertex.downs])
    sides = [
        (inputs, [_room(port, text.PORT, is_sideways) for port in inputs], above and above.lower),
        (
            outputs,
            [_room(port, text.LABEL, is_sideways) for port in outputs],
            below and below.upper,
        ),
    ]
    span = max(_span(*side, box) for side in sides)
    while (reach := box.width // 2 - corner_width(box)) * 2 < span:
        box.width += 2 * ((span - 2 * reach) // 2 + 1)
    vertex.left = vertex.right = box.width / 2
    for ports, rooms, straight in sides:
        if ports:
            offsets = list(accumulate(rooms[:-1], initial=0.0))
            centre = offsets[ports.index(straight)] if straight else offsets[-1] // 2
            centre = max(min(centre, reach), offsets[-1] - reach)
            for port, offset in zip(ports, offsets):
                port.offset = offset - centre
            vertex.right = max(vertex.right, ports[-1].offset + rooms[-1] - _PORT_GAP)
    labels = max((text.size(port.label, text.LABEL, is_sideways)[1] for port in outputs), default=0)
    vertex.height = box.height + (labels + LABEL_GAP if labels else 0)


def _span(ports: list[Port], rooms: list[float], straight: Port | None, box: Box) -> float:
    """The width for one side's ports: with the straight one in the middle, if that costs little."""
    span = sum(rooms[:-1])
    before = sum(rooms[: ports.index(straight)]) if straight else span / 2
    centred = 2 * max(before, span - before)
    return centred if centred <= max(span, box.width) + _CENTRING_ROOM else span


def _sorted_ports(ports: list[Port], ends: list[tuple[Port, Port]]) -> list[Port]:
    if len(ports) < 2:
        return ports
    places: dict[Port, list[float]] = defaultdict(list)
    for own, far in ends:
        places[own].append(port_position(far))
    # A port without links leads to the margin, which is on the right.
    return sorted(ports, key=lambda p: sum(places[p]) / len(places[p]) if p in places else 1e18)


def _room(port: Port, font: text.Font, is_sideways: bool) -> float:
    return _PORT_GAP + (text.size(port.label, font, is_sideways)[0] + 2 if port.label else 0)


def _blocks(graph: LayeredGraph, above: dict[Vertex, Link]) -> dict[Vertex, _Block]:
    """The block of each vertex, whose `x` is for now its offset in that block."""
    blocks: dict[Vertex, _Block] = {}
    for layer in graph.layers:
        for vertex in layer:
            if link := above.get(vertex):
                block = blocks[link.upper.vertex]
                vertex.x = link.upper.x - link.lower.offset
            else:
                block = _Block()
                vertex.x = 0
            blocks[vertex] = block
            block.members.append(vertex)
            block.x = max(block.x, vertex.left - vertex.x)
            for upper, lower, weight in vertex.ups:
                if (other := blocks[upper.vertex]) is not block:
                    distance = upper.x - lower.x
                    block.neighbours.append((other, distance, weight))
                    other.neighbours.append((block, -distance, weight))
        for a, b in pairwise(layer):
            distance = a.x + _spacing(a, b) - b.x
            blocks[a].rights.append((blocks[b], distance))
            blocks[b].lefts.append((blocks[a], distance))
            blocks[b].in_degree += 1
    return blocks


def _spacing(a: Vertex, b: Vertex) -> float:
    gap = _ITEM_GAP if a.item and b.item else _ITEM_DUMMY_GAP if a.item or b.item else DUMMY_GAP
    return a.right + gap + b.left


def _room_to_right(graph: LayeredGraph) -> dict[Vertex, float]:
    """The least room that each vertex's layer needs to the right of it."""
    to_right = {}
    for layer in filter(None, graph.layers):
        to_right[layer[-1]] = layer[-1].right
        for b, a in pairwise(reversed(layer)):
            to_right[a] = _spacing(a, b) + to_right[b]
    return to_right


def _split_to_fit(
    graph: LayeredGraph,
    order: list[_Block],
    above: dict[Vertex, Link],
    to_right: dict[Vertex, float],
    limit: float,
) -> None:
    """Split each block that would push one of its layers past the width limit."""
    xs: dict[Vertex, float] = {}
    for block in order:
        run: list[Vertex] = []
        low, high = -math.inf, math.inf
        for vertex in block.members:
            neighbour = graph.layers[vertex.rank][vertex.position - 1] if vertex.position else None
            least = xs[neighbour] + _spacing(neighbour, vertex) if neighbour else vertex.left
            least, most = least - vertex.x, limit - to_right[vertex] - vertex.x
            if run and max(low, least) > min(high, most) + 0.5:
                del above[vertex]
                xs.update((member, low + member.x) for member in run)
                run, low, high = [], least, most
            run.append(vertex)
            low, high = max(low, least), min(high, most)
        xs.update((member, low + member.x) for member in run)


def _compact_left(blocks: dict[Vertex, _Block]) -> list[_Block]:
    """Move the blocks as far left as they go, and list each after those on its left."""
    order = [block for block in dict.fromkeys(blocks.values()) if not block.in_degree]
    for block in order:
        for other, distance in block.rights:
            other.x = max(other.x, block.x + distance)
            other.in_degree -= 1
            if not other.in_degree:
                order.append(other)
    return order


def _balance(order: list[_Block]) -> None:
    """Start midway between the left and right compactions, then move blocks toward neighbours."""
    if len(order) == 1:
        return
    leftmost = [block.x for block in order]
    reaches = [max([vertex.x + vertex.right for vertex in block.members]) for block in order]
    end = max(map(add, leftmost, reaches))
    for block, reach in zip(reversed(order), reversed(reaches)):
        block.x = min([end - reach, *(other.x - distance for other, distance in block.rights)])
    for block, x in zip(order, leftmost):
        block.bounds = x - _SLACK / 2, block.x + _SLACK / 2
        block.x = (block.x + x) / 2
    # The mean draws clusters together; the median then makes one more link of each block vertical.
    for target in [_mean] * _SWEEPS + [_median] * 2:
        for block in (*order, *reversed(order)):
            if block.neighbours:
                x = min(max(target(block), block.bounds[0]), block.bounds[1])
                for other, distance in block.lefts:
                    x = max(x, other.x + distance)
                for other, distance in block.rights:
                    x = min(x, other.x - distance)
                block.x = x


def _mean(block: _Block) -> float:
    total = moment = 0.0
    for other, distance, weight in block.neighbours:
        total += weight
        moment += weight * (other.x + distance)
    return moment / total


def _median(block: _Block) -> float:
    targets = sorted([(other.x + distance, weight) for other, distance, weight in block.neighbours])
    totals = list(accumulate([weight for _, weight in targets]))
    return targets[bisect_left(totals, totals[-1] / 2)][0]
