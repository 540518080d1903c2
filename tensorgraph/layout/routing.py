"""Giving each sideways line a track in its channel, each layer its y, and each edge its bends."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from typing import NamedTuple

from tensorgraph.layout.compound_edges import Leg
from tensorgraph.layout.coordinates import LANE_GAP
from tensorgraph.layout.layered_graph import Junction, Sheet, Wire
from tensorgraph.layout.scene import Point

_TRACK_GAP = 7.0
_ABOVE_TRACKS = 6.0
_BELOW_TRACKS = 16.0  # Room for an arrowhead and its port.
_BORDER_GAP = 6.0
_CLOSE = 4.0  # Parallel lines that are nearer than this read as one.
_MOST_BARS_TO_SIFT = 48


class _Bar(NamedTuple):
    """The sideways line of a junction, and the x of the lines that leave it up and down."""

    start: float
    end: float
    ups: list[float]
    downs: list[float]
    junction: Junction


def route(sheet: Sheet) -> None:
    """Set the y of the sheet's items and junctions, and its height."""
    _place_bypasses(sheet)
    channels: list[list[_Bar]] = [[] for _ in sheet.layers]
    for wire in sheet.wires:
        for channel, junction in wire.junctions.items():
            ups = sorted([pin.x for pin in junction.uppers])
            downs = sorted([pin.x for pin in junction.lowers])
            start, end = min(ups + downs), max(ups + downs)
            if end > start:
                channels[channel].append(_Bar(start, end, ups, downs, junction))
                if wire.first < channel < wire.last and (
                    _lane_x(wire, channel) != _lane_x(wire, channel + 1)
                ):
                    wire.jogs.append(channel)
        wire.jogs.sort()
    y = 0.0
    last = len(sheet.layers) - 2
    for channel, bars in enumerate(channels[:-1]):
        tracks = _stack((bar.start, bar.end) for bar in _order_bars(bars)) if bars else []
        for bar, track in zip(bars, tracks):
            bar.junction.y = y + _ABOVE_TRACKS + track * _TRACK_GAP
        if len(bars) > 1:
            _step_aside(bars, y)
        if bars or 0 < channel < last:
            y += _ABOVE_TRACKS + max(tracks, default=0) * _TRACK_GAP
            y += _BELOW_TRACKS if channel < last else _BORDER_GAP
        elif sheet.layers[0 if channel == 0 else -1]:
            y += _BORDER_GAP
        layer = sheet.layers[channel + 1]
        height = max((vertex.height for vertex in layer), default=0)
        for vertex in layer:
            if vertex.item:
                # Beside a tall group, a constant stays down by its consumer.
                low = not vertex.ups and height > 2 * vertex.height
                vertex.item.x = vertex.x - vertex.item.width / 2
                vertex.item.y = y + (height - vertex.height if low else 0)
        y += height
    sheet.height = y


def _step_aside(bars: list[_Bar], top: float) -> None:
    """Part the lines that no order of the bars keeps apart, as when two swap places exactly."""
    drops = sorted((x, bar.junction.y) for bar in bars for x in bar.downs)
    for bar in bars:
        for x in bar.ups:
            near = drops[
                bisect_left(drops, (x - _CLOSE / 2,)) : bisect_left(drops, (x + _CLOSE / 2,))
            ]
            if any(y < bar.junction.y for _, y in near):
                bar.junction.sidesteps[x] = (
                    near[0][0] + (_CLOSE if x < bar.end else -_CLOSE),
                    top + 2,
                )


def _place_bypasses(sheet: Sheet) -> None:
    columns = _stack((wire.first * LANE_GAP, wire.last * LANE_GAP) for wire in sheet.bypasses)
    for wire, column in zip(sheet.bypasses, columns):
        x = wire.lane[0].vertex.x = sheet.width + (column + 2) * LANE_GAP
        for outer in (wire.inlet, wire.outlet):
            if outer and outer.inner:
                outer.inner.vertex.x = x
    if columns:
        sheet.width += (max(columns) + 2) * LANE_GAP


def _order_bars(bars: list[_Bar]) -> list[_Bar]:
    """Sort the bars of a channel, in place, from top to bottom."""
    bars.sort(key=_staircase)
    if len(bars) <= _MOST_BARS_TO_SIFT:
        for count in range(1, len(bars)):
            bar = bars[count]
            best, cost, least = count, 0, 0
            for i in reversed(range(count)):
                other = bars[i]
                if other.start < bar.end + _CLOSE and bar.start < other.end + _CLOSE:
                    cost += _cost(bar, other) - _cost(other, bar)
                    if cost < least:
                        best, least = i, cost
            bars.insert(best, bars.pop(count))
    return bars


def _staircase(bar: _Bar) -> tuple[int, float]:
    """An order in which lines that move the same way, or turn round, do not cross each other."""
    if not bar.downs:
        return 0, bar.end - bar.start
    if not bar.ups:
        return 3, bar.start - bar.end
    if bar.ups[0] + bar.ups[-1] < bar.downs[0] + bar.downs[-1]:
        return 1, -bar.ups[0]
    return 2, bar.ups[0]


def _cost(top: _Bar, bottom: _Bar) -> int:
    """The crossings if one bar is above the other. Lines that would coincide count for many."""
    crossings = _between(top.downs, bottom.start, bottom.end)
    crossings += _between(bottom.ups, top.start, top.end)
    few, many = sorted((top.downs, bottom.ups), key=len)
    return crossings + 20 * sum(_between(many, x - _CLOSE, x + _CLOSE) for x in few)


def _between(places: list[float], start: float, end: float) -> int:
    return bisect_left(places, end) - bisect_right(places, start)


def _stack(spans: Iterable[tuple[float, float]]) -> list[int]:
    """For each span in turn, the level just past those of the earlier spans that it touches."""
    edges, heights = [float("-inf")], [0]
    levels = []
    for start, end in spans:
        first, last = bisect_right(edges, start - _CLOSE), bisect_right(edges, end + _CLOSE)
        level = max(heights[first - 1 : last])
        edges[first:last] = start - _CLOSE, end + _CLOSE
        heights[first:last] = level + 1, heights[last - 1]
        levels.append(level)
    return levels


def _lane_x(wire: Wire, layer: int) -> float:
    return wire.lane[min(layer - wire.first, len(wire.lane)) - 1].x


def bends(legs: list[Leg]) -> list[Point]:
    """The corners of an edge, once every sheet has its place in the drawing."""
    points: list[Point] = []
    for wire, source, target in legs:
        start, end = source.vertex.rank, target.vertex.rank - 1
        low, high = sorted((start, end))
        jogs = wire.jogs[bisect_right(wire.jogs, low) : bisect_left(wire.jogs, high)]
        channels = [start] if start == end else [start, *(jogs if start < end else jogs[::-1]), end]
        x, sheet = source.x, wire.sheet
        for channel in channels:
            to = target.x if channel == end else _lane_x(wire, channel + (start < end))
            if to != x:
                junction = wire.junctions[channel]
                enters_from_above = channel == start or start < end
                leaves_upward = channel != end and start > end
                corners = _approach(junction, x, enters_from_above)
                corners += reversed(_approach(junction, to, leaves_upward))
                points += [(sheet.x + u, sheet.y + v) for u, v in corners]
                x = to
    return points


def _approach(junction: Junction, x: float, from_above: bool) -> list[Point]:
    """The corners between a pin and the bar."""
    if from_above and x in junction.sidesteps:
        aside, top = junction.sidesteps[x]
        return [(x, top), (aside, top), (aside, junction.y)]
    return [(x, junction.y)]
