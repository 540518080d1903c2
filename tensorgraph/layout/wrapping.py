"""Wrapping a tall drawing into columns, as text wraps into lines, so that it suits a page."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Sequence
from itertools import pairwise, takewhile

from tensorgraph.layout import text
from tensorgraph.layout.outlines import GROUP_PADDING
from tensorgraph.layout.scene import Edge, Point, Scene

_MOST_COLUMNS = 14
_SLACKS = (1.03, 1.1, 1.2, 1.3)
_MOST_LINES = 5  # That may run from one column to the next.
_LINE_COST = 0.2  # Of a column's height: how much imbalance one line fewer is worth.
_LINE_DISCOUNT = 0.985  # In scale, for each such line.
_LEAST_GAIN = 1.15  # In scale, over no wrapping.
_OVERRUN = 1.1
_SHORTEST_COLUMN = 120.0
_ABOVE_ITEM = 12.0  # Below the last track of a channel.
_LINE_GAP = 7.0
_GUTTER = 14.0


def wrap(scene: Scene, page: Point, is_sideways: bool) -> None:
    """Cut a drawing that is taller than the page between its layers, where few edges cross."""
    if scene.height <= page[1] * _OVERRUN:
        return
    lines = _possible_cuts(scene)
    best: Sequence[float] = ()
    scale = min(page[0] / scene.width, page[1] / scene.height) * _LEAST_GAIN
    shares = sorted({slack / count for count in range(2, _MOST_COLUMNS) for slack in _SLACKS})
    for cuts in dict.fromkeys(_filled(lines, scene.height, share) for share in reversed(shares)):
        width = sum(
            right - left + 3 * _GUTTER for left, right in _extents(scene, cuts, is_sideways)
        )
        heights = [bottom - top for top, bottom in pairwise([0, *cuts, scene.height])]
        found = min(page[0] / width, page[1] / max(heights))
        found *= _LINE_DISCOUNT ** sum(len(lines[y]) for y in cuts)
        if found > scale and min(heights) >= _SHORTEST_COLUMN:
            best, scale = cuts, found
    if best:
        _move(scene, best, [lines[y] for y in best], _extents(scene, best, is_sideways))


def _possible_cuts(scene: Scene) -> dict[float, list[float]]:
    """Each y that meets no item, with the x of the lines that cross it, from right to left."""
    ys, bottom = [], 0.0
    for item in sorted(scene.root.children, key=lambda item: item.y):
        if 0 < bottom < item.y - _ABOVE_ITEM:
            ys.append(item.y - _ABOVE_ITEM)
        bottom = max(bottom, item.y + item.height)
    lines: dict[float, set[float]] = {y: set() for y in ys}
    for edge in scene.edges:
        for (x, a), (_, b) in pairwise(edge.points):
            for y in ys[bisect_right(ys, min(a, b)) : bisect_right(ys, max(a, b))]:
                lines[y].add(x)
    return {y: sorted(xs, reverse=True) for y, xs in lines.items() if len(xs) <= _MOST_LINES}


def _filled(lines: dict[float, list[float]], height: float, share: float) -> tuple[float, ...]:
    """The cuts that fill each column up to a share of the height, or as little past as can be."""
    cuts, most, ys = [0.0], height * share, list(lines)
    while height - cuts[-1] > most and (later := ys[bisect_right(ys, cuts[-1]) :]):
        within = later[: bisect_right(later, cuts[-1] + most) or 1]
        cuts.append(max(within, key=lambda y: y / most - _LINE_COST * len(lines[y])))
    return tuple(cuts[1:])


def _extents(scene: Scene, cuts: Sequence[float], is_sideways: bool) -> list[Point]:
    """The leftmost and rightmost x in each column."""
    xs: list[list[float]] = [[] for _ in range(len(cuts) + 1)]
    for item in scene.root.children:
        xs[bisect_right(cuts, item.y)] += item.x, item.x + item.width
    for edge in scene.edges:
        for (x, a), (_, b) in pairwise(edge.points):
            for column in xs[bisect_right(cuts, min(a, b)) : bisect_right(cuts, max(a, b)) + 1]:
                column.append(x)
        x, y = edge.points[0]
        xs[bisect_right(cuts, y)].append(x + text.size(edge.label, text.LABEL, is_sideways)[0] + 4)
    return [(min(column), max(column)) for column in xs]


def _move(
    scene: Scene, cuts: Sequence[float], lines: list[list[float]], extents: list[Point]
) -> None:
    top = GROUP_PADDING + _LINE_GAP * max(map(len, lines))
    shifts: list[Point] = []
    detours: list[dict[float, list[Point]]] = []
    x = GROUP_PADDING
    for i, (left, right) in enumerate(extents):
        shifts.append((x - left, top + 2 - cuts[i - 1] if i else top + _ABOVE_ITEM - GROUP_PADDING))
        x += right - left + _GUTTER
        if i < len(cuts):
            # The rightmost line turns first, and so stays nearest to its column all the way round.
            count, low = len(lines[i]), cuts[i] + shifts[i][1]
            detours.append(
                {
                    line: [
                        (x + k * _LINE_GAP, low + k * _LINE_GAP),
                        (x + k * _LINE_GAP, top - (count - k) * _LINE_GAP),
                    ]
                    for k, line in enumerate(lines[i])
                }
            )
            x += (count - 1) * _LINE_GAP + _GUTTER
    floors = [max(e.y + e.height for e in scene.root.children if e.y < cut) for cut in cuts]
    straight = {
        i: floor + shifts[i][1]
        for i, floor in enumerate(floors)
        if _jogs_keep_order(scene, floor, cuts[i])
    }
    for item, entering in scene.root.walk():
        if entering:
            dx, dy = shifts[bisect_right(cuts, item.y)]
            item.x, item.y = item.x + dx, item.y + dy
    for edge in scene.edges:
        _reroute(edge, cuts, shifts, detours, straight)
    bottoms = [item.y + item.height for item in scene.root.children]
    scene.width = x - _GUTTER + GROUP_PADDING
    scene.height = max(bottoms + [y for e in scene.edges for _, y in e.points]) + GROUP_PADDING


def _jog(points: list[Point], floor: float) -> bool:
    """Whether a line ends with a step sideways, below the last item of its column."""
    return len(points) > 2 and points[-1][1] == points[-2][1] > floor


def _jogs_keep_order(scene: Scene, floor: float, cut: float) -> bool:
    """If so, the lines can turn to the next column without them."""
    moves = set()
    for edge in scene.edges:
        if edge.points[0][1] < cut < edge.points[-1][1]:
            above = list(takewhile(lambda point: point[1] < cut, edge.points))
            moves.add((above[-2 if _jog(above, floor) else -1][0], above[-1][0]))
        elif any(y < cut for _, y in edge.points) and any(y > floor for _, y in edge.points):
            return False
    return all(a < c and b < d for (a, b), (c, d) in pairwise(sorted(moves)))


def _reroute(
    edge: Edge,
    cuts: Sequence[float],
    shifts: list[Point],
    detours: list[dict[float, list[Point]]],
    straight: dict[int, float],
) -> None:
    """`straight` has the floor of each column whose last jogs are left out."""
    points: list[Point] = []
    before = bisect_right(cuts, edge.points[0][1])
    for x, y in edge.points:
        column = bisect_right(cuts, y)
        around: list[Point] = []
        for i in range(min(before, column), max(before, column)):
            low, high = detours[i][x]
            around += (x + shifts[i][0], low[1]), low, high, (x + shifts[i + 1][0], high[1])
        if column == before + 1 and before in straight and _jog(points, straight[before]):
            around[0] = points[-2][0], around[0][1]
            del points[-2:]
        points += around if column > before else around[::-1]
        points.append((x + shifts[column][0], y + shifts[column][1]))
        before = column
    edge.points = points
