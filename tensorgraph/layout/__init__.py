"""Sugiyama's layered layout of a compound graph, with orthogonal edges.

Each group is laid out on its own: layer assignment, dummy nodes, crossing reduction, coordinate
assignment, edge routing. Crossings are reduced from the innermost groups out, then from the
outermost in, so that the order of a group's ports suits both sides of its border.
"""

from __future__ import annotations

from collections.abc import Hashable

from tensorgraph.layout.sharing import copy_layout, layout_key
from tensorgraph.layout.compound_edges import CompoundGraph
from tensorgraph.layout.coordinates import assign_x
from tensorgraph.layout.crossing_reduction import reduce_crossings, refine_order
from tensorgraph.layout.dummy_nodes import fill_layers
from tensorgraph.layout.outlines import GROUP_HEADER, GROUP_PADDING, fit, outline_depth, place_texts
from tensorgraph.layout.packing import pack
from tensorgraph.layout.routing import bends, route
from tensorgraph.layout.scene import Box, Group, Scene
from tensorgraph.layout.wrapping import wrap

__all__ = ["fits_a_page", "lay_out"]

_PAGE = 1450.0, 950.0
_LEGIBLE = 0.72
_SIDEWAYS_GAIN = 1.2  # In scale. Boxes are wide and low, so a drawing downward reads better.
_LEGEND_GAP = 8.0
_NARROWEST_LEGEND = 400.0


def lay_out(scene: Scene) -> None:
    """Set the size and position of every item, and the points of every edge, at every level."""
    _lay_out_level(scene)
    done: dict[Hashable, Scene] = {}
    for level in scene.levels()[1:]:
        first = level if level.legend else done.setdefault(layout_key(level), level)
        if first is level:
            _lay_out_level(level)
        else:
            copy_layout(first, level)


def fits_a_page(scene: Scene) -> bool:
    """Lay a scene out, and tell whether its text is legible when all of it is on one page."""
    _lay_out_level(scene)
    return _page_scale(scene) >= _LEGIBLE


def _lay_out_level(scene: Scene) -> None:
    if scene.direction == "auto":
        scene.direction = "down"
        _arrange(scene)
        if (down := _page_scale(scene)) < 1:
            scene.direction = "right"
            _arrange(scene)
            if _page_scale(scene) < down * _SIDEWAYS_GAIN:
                scene.direction = "down"
                _arrange(scene)
    else:
        _arrange(scene)
    for edge in scene.edges:
        place_texts(edge, scene.direction == "right")
    if scene.legend:
        _add_legend(scene, scene.legend)


def _page_scale(scene: Scene) -> float:
    return min(_PAGE[0] / scene.width, _PAGE[1] / scene.height)


def _arrange(scene: Scene) -> None:
    """Place all but the legend. A drawing to the right is the mirror image of one downward."""
    is_sideways = scene.direction == "right"
    compound = CompoundGraph(scene)
    vertices = compound.vertices
    for item in vertices:
        if isinstance(item, Box):
            fit(item)
            if is_sideways:
                item.width, item.height = item.height, item.width
    components = {group: compound.components(group) for group in compound.groups}
    for group in reversed(compound.groups):
        for i, graph in enumerate(components[group]):
            fill_layers(graph)
            reduce_crossings(graph, vertices[group] if i == 0 else None)
        # An estimate until the group is packed, which its parent needs to wrap wide layers.
        layers = [layer for graph in components[group] for layer in graph.layers]
        group.width = max((sum(v.item.width for v in each if v.item) for each in layers), default=0)
    for group in sorted(compound.groups, key=lambda group: (group.depth, vertices[group].rank)):
        if vertices[group].ups or vertices[group].downs:
            refine_order(components[group][0], vertices[group])
    for group in reversed(compound.groups):
        for graph in components[group]:
            assign_x(graph, is_sideways)
            route(graph)
        pack(group, components[group], vertices[group], is_sideways)

    scene.root.x, scene.root.y = 0, GROUP_PADDING - GROUP_HEADER  # The root has no title.
    for group in compound.groups:
        for graph in components[group]:
            graph.x += group.x
            graph.y += group.y
            for vertex in graph.vertices:
                assert vertex.item
                vertex.item.x += graph.x
                vertex.item.y += graph.y
    for edge, parts in zip(scene.edges, compound.parts):
        source, target = edge.source, edge.target
        start, end = parts[0][1].offset, parts[-1][2].offset
        bottom = source.y + source.height - outline_depth(source, start)
        edge.points = [
            (source.x + source.width / 2 + start, bottom),
            *bends(parts),
            (target.x + target.width / 2 + end, target.y + outline_depth(target, end)),
        ]
    scene.width, scene.height = scene.root.width, scene.root.y + scene.root.height
    if scene.wraps:
        wrap(scene, _PAGE[::-1] if is_sideways else _PAGE, is_sideways)
    if is_sideways:
        for item in vertices:
            item.x, item.y, item.width, item.height = item.y, item.x, item.height, item.width
        for edge in scene.edges:
            edge.points = [(y, x) for x, y in edge.points]
        scene.width, scene.height = scene.height, scene.width


def _add_legend(scene: Scene, legend: Group) -> None:
    """Set the legend's boxes in rows below the drawing."""
    legend.x, legend.y = GROUP_PADDING, scene.height + GROUP_PADDING
    x = left = legend.x + GROUP_PADDING
    y = legend.y + (GROUP_HEADER if legend.title else GROUP_PADDING)
    for box in legend.children:
        assert isinstance(box, Box)
        fit(box)
        if x > left and x + box.width > max(scene.width - 2 * GROUP_PADDING, _NARROWEST_LEGEND):
            x, y = left, y + box.height + _LEGEND_GAP
        box.x, box.y = x, y
        x += box.width + _LEGEND_GAP
        legend.width = max(legend.width, box.x + box.width + GROUP_PADDING - legend.x)
        legend.height = y + box.height + GROUP_PADDING - legend.y
    scene.width = max(scene.width, legend.x + legend.width + GROUP_PADDING)
    scene.height = legend.y + legend.height + GROUP_PADDING
