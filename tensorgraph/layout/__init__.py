"""Layered layout from top to bottom, one group at a time, with right-angled edges.

Groups are ordered from the inside out, then again from the outside in, so that the lines through a
border suit both sides of it. Sizes then go outward, and positions inward.
"""

from __future__ import annotations

from tensorgraph.layout.compound_edges import Wiring
from tensorgraph.layout.coordinates import place
from tensorgraph.layout.crossing_reduction import order, reorder
from tensorgraph.layout.dummy_nodes import fill_layers
from tensorgraph.layout.outlines import GROUP_HEADER, GROUP_PADDING, fit, outline_depth
from tensorgraph.layout.packing import pack
from tensorgraph.layout.routing import bends, route
from tensorgraph.layout.scene import Box, Group, Scene

__all__ = ["lay_out"]

_LEGEND_GAP = 8.0
_NARROWEST_LEGEND = 400.0


def lay_out(scene: Scene) -> None:
    """Give every item its size and place, and every edge its points."""
    wiring = Wiring(scene)
    vertices = wiring.vertices
    for item in vertices:
        if isinstance(item, Box):
            fit(item)
    sheets = {group: wiring.sheets(group) for group in wiring.groups}
    for group in reversed(wiring.groups):
        for i, sheet in enumerate(sheets[group]):
            fill_layers(sheet)
            order(sheet, vertices[group] if i == 0 else None)
        # A guess, until the group is packed, by which the one around it wraps its layers.
        layers = [layer for sheet in sheets[group] for layer in sheet.layers]
        group.width = max((sum(v.item.width for v in each if v.item) for each in layers), default=0)
    for group in sorted(wiring.groups, key=lambda group: (group.depth, vertices[group].rank)):
        if vertices[group].ups or vertices[group].downs:
            reorder(sheets[group][0], vertices[group])
    for group in reversed(wiring.groups):
        for sheet in sheets[group]:
            place(sheet)
            route(sheet)
        pack(group, sheets[group], vertices[group])

    scene.root.y = GROUP_PADDING - GROUP_HEADER  # The root has no title.
    for group in wiring.groups:
        for sheet in sheets[group]:
            sheet.x += group.x
            sheet.y += group.y
            for vertex in sheet.vertices:
                assert vertex.item
                vertex.item.x += sheet.x
                vertex.item.y += sheet.y
    for edge, legs in zip(scene.edges, wiring.legs):
        source, start, target, end = edge.source, legs[0][1].offset, edge.target, legs[-1][2].offset
        bottom = source.y + source.height - outline_depth(source, start)
        edge.points = [
            (source.x + source.width / 2 + start, bottom),
            *bends(legs),
            (target.x + target.width / 2 + end, target.y + outline_depth(target, end)),
        ]
    scene.width, scene.height = scene.root.width, scene.root.y + scene.root.height
    if scene.legend:
        _add_legend(scene, scene.legend)


def _add_legend(scene: Scene, legend: Group) -> None:
    """Set the legend's boxes in rows below the drawing."""
    legend.x, legend.y = GROUP_PADDING, scene.height + GROUP_PADDING
    x = left = legend.x + GROUP_PADDING
    y = legend.y + GROUP_HEADER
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
