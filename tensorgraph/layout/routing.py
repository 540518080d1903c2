"""Orthogonal edge routing, after Sander's method for hyperedges; and the y of each layer.

In each channel, the horizontal segments are ordered by sifting, and then assigned to tracks.
"""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from typing import NamedTuple

from tensorgraph.layout.compound_edges import EdgePart
from tensorgraph.layout.coordinates import DUMMY_GAP
from tensorgraph.layout.layered_graph import Bundle, Junction, LayeredGraph
from tensorgraph.layout.scene import Point

_TRACK_GAP = 7.0
_ABOVE_TRACKS = 6.0
_BELOW_TRACKS = 16.0  # Room for an arrowhead and its port.
_BORDER_GAP = 6.0
_CLOSE = 4.0  # Parallel lines that are nearer than this read as one.
_MAX_SIFTED = 48


class _Segment(NamedTuple):
    """The horizontal segment of a junction, and the x of its vertical ones, up and down."""

    start: float
    end: float
    ups: list[float]
    downs: list[float]
    junction: Junction


def route(graph: LayeredGraph) -> None:
    """Set the y of the graph's items and junctions, and its height."""
    _place_margin(graph)
    channels: list[list[_Segment]] = [[] for _ in graph.layers]
    for bundle in graph.bundles:
        for channel, junction in bundle.junctions.items():
            ups = sorted([port.x for port in junction.uppers])
            downs = sorted([port.x for port in junction.lowers])
            start, end = min(ups + downs), max(ups + downs)
            if end > start:
                channels[channel].append(_Segment(start, end, ups, downs, junction))
                is_inner = bundle.first < channel < bundle.last
                if is_inner and _dummy_x(bundle, channel) != _dummy_x(bundle, channel + 1):
                    bundle.jogs.append(channel)
        bundle.jogs.sort()
    y = 0.0
    last = len(graph.layers) - 2
    for channel, segments in enumerate(channels[:-1]):
        _sort_segments(segments)
        tracks = _assign_tracks((s.start, s.end) for s in segments)
        for segment, track in zip(segments, tracks):
            segment.junction.y = y + _ABOVE_TRACKS + track * _TRACK_GAP
        if len(segments) > 1:
            _add_doglegs(segments, y)
        if segments or 0 < channel < last:
            y += _ABOVE_TRACKS + max(tracks, default=0) * _TRACK_GAP
            y += _BELOW_TRACKS if channel < last else _BORDER_GAP
        elif graph.layers[0 if channel == 0 else -1]:
            y += _BORDER_GAP
        layer = graph.layers[channel + 1]
        height = max((vertex.height for vertex in layer), default=0)
        for vertex in layer:
            if vertex.item:
                # Beside a tall group, a constant stays down by its consumer.
                low = not vertex.ups and height > 2 * vertex.height
                vertex.item.x = vertex.x - vertex.item.width / 2
                vertex.item.y = y + (height - vertex.height if low else 0)
        y += height
    graph.height = y


def _add_doglegs(segments: list[_Segment], top: float) -> None:
    """Separate the vertical segments that overlap in any order, as when two swap places."""
    drops = sorted((x, segment.junction.y) for segment in segments for x in segment.downs)
    for segment in segments:
        for x in segment.ups:
            low, high = (bisect_left(drops, (x + side * _CLOSE / 2,)) for side in (-1, 1))
            if any(y < segment.junction.y for _, y in drops[low:high]):
                shift = _CLOSE if x < segment.end else -_CLOSE
                segment.junction.doglegs[x] = drops[low][0] + shift, top + 2


def _place_margin(graph: LayeredGraph) -> None:
    columns = _assign_tracks((b.first * DUMMY_GAP, b.last * DUMMY_GAP) for b in graph.in_margin)
    for bundle, column in zip(graph.in_margin, columns):
        x = bundle.dummies[0].vertex.x = graph.width + (column + 2) * DUMMY_GAP
        for _, inner in bundle.borders.values():
            inner.vertex.x = x
    if columns:
        graph.width += (max(columns) + 2) * DUMMY_GAP


def _sort_segments(segments: list[_Segment]) -> None:
    """Sort the segments of a channel, in place, from top to bottom."""
    segments.sort(key=_initial_order)
    if len(segments) <= _MAX_SIFTED:
        for count in range(1, len(segments)):
            segment = segments[count]
            best, cost, least = count, 0, 0
            for i in reversed(range(count)):
                other = segments[i]
                if other.start < segment.end + _CLOSE and segment.start < other.end + _CLOSE:
                    cost += _cost(segment, other) - _cost(other, segment)
                    if cost < least:
                        best, least = i, cost
            segments.insert(best, segments.pop(count))


def _initial_order(segment: _Segment) -> tuple[int, float]:
    """An order in which lines that move the same way, or turn round, do not cross each other."""
    if not segment.downs:
        return 0, segment.end - segment.start
    if not segment.ups:
        return 3, segment.start - segment.end
    if segment.ups[0] + segment.ups[-1] < segment.downs[0] + segment.downs[-1]:
        return 1, -segment.ups[0]
    return 2, segment.ups[0]


def _cost(top: _Segment, bottom: _Segment) -> int:
    """The crossings if one segment is above the other. Lines that would coincide count for many."""
    crossings = _between(top.downs, bottom.start, bottom.end)
    crossings += _between(bottom.ups, top.start, top.end)
    few, many = sorted((top.downs, bottom.ups), key=len)
    return crossings + 20 * sum(_between(many, x - _CLOSE, x + _CLOSE) for x in few)


def _between(places: list[float], start: float, end: float) -> int:
    return bisect_left(places, end) - bisect_right(places, start)


def _assign_tracks(spans: Iterable[tuple[float, float]]) -> list[int]:
    """For each span in turn, the first track past those of the earlier spans that it overlaps."""
    edges, heights = [float("-inf")], [0]
    tracks = []
    for start, end in spans:
        first, last = bisect_right(edges, start - _CLOSE), bisect_right(edges, end + _CLOSE)
        track = max(heights[first - 1 : last])
        edges[first:last] = start - _CLOSE, end + _CLOSE
        heights[first:last] = track + 1, heights[last - 1]
        tracks.append(track)
    return tracks


def _dummy_x(bundle: Bundle, layer: int) -> float:
    return bundle.dummies[min(layer - bundle.first, len(bundle.dummies)) - 1].x


def bends(parts: list[EdgePart]) -> list[Point]:
    """The bend points of an edge, once every component has its position in the drawing."""
    points: list[Point] = []
    for bundle, source, target in parts:
        start, end = source.vertex.rank, target.vertex.rank - 1
        low, high = sorted((start, end))
        jogs = bundle.jogs[bisect_right(bundle.jogs, low) : bisect_left(bundle.jogs, high)]
        channels = [start] if start == end else [start, *(jogs if start < end else jogs[::-1]), end]
        x, graph = source.x, bundle.graph
        for channel in channels:
            to = target.x if channel == end else _dummy_x(bundle, channel + (start < end))
            if to != x:
                junction = bundle.junctions[channel]
                enters_from_above = channel == start or start < end
                leaves_upward = channel != end and start > end
                corners = _approach(junction, x, enters_from_above)
                corners += reversed(_approach(junction, to, leaves_upward))
                points += [(graph.x + u, graph.y + v) for u, v in corners]
                x = to
    return points


def _approach(junction: Junction, x: float, from_above: bool) -> list[Point]:
    """The corners between a port and the segment."""
    if from_above and x in junction.doglegs:
        aside, top = junction.doglegs[x]
        return [(x, top), (aside, top), (aside, junction.y)]
    return [(x, junction.y)]
