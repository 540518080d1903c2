"""Telling that two scenes get the same layout, as the folders of a model's layers often do."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import fields
from operator import attrgetter

from tensorgraph.layout import text
from tensorgraph.layout.outlines import fit
from tensorgraph.layout.scene import Box, Edge, Group, Item, Scene

# The layout may read or set any other field of an edge.
_EDGE_CONTENT = {"source", "target", "label", "color", "properties", "points", "members"}
_EDGE_SETTINGS = [field.name for field in fields(Edge) if field.name not in _EDGE_CONTENT]
_edge_settings = attrgetter(*_EDGE_SETTINGS)


def _settings(scene: Scene) -> dict[str, object]:
    return {name: value for name, value in vars(scene).items() if name not in ("root", "edges")}


def _items(scene: Scene) -> list[Item]:
    return [scene.root, *(item for item, entering in scene.root.walk() if entering)]


def _room(content: str, font: text.Font) -> tuple[float, int]:
    return text.width(content, font), text.height(content, font)


def layout_key(scene: Scene) -> Hashable:
    """All that the layout reads of a scene without a legend. Texts count only by their size."""
    numbers = {item: number for number, item in enumerate(_items(scene))}
    parts: list[Hashable] = []
    for item in numbers:
        if isinstance(item, Box):
            fit(item)
            parts.append((item.width, item.height, item.look.shape))
        elif isinstance(item, Group):
            parts.append((len(item.children), text.width(item.title, text.GROUP_TITLE)))
    for edge in scene.edges:
        ends = numbers[edge.source], numbers[edge.target]
        parts.append((ends, _edge_settings(edge), _room(edge.label, text.LABEL)))
    return *_settings(scene).values(), *parts


def copy_layout(done: Scene, scene: Scene) -> None:
    """Give a scene the layout of one with the same key."""
    vars(scene).update(_settings(done))
    for model, item in zip(_items(done), _items(scene)):
        item.x, item.y, item.width, item.height = model.x, model.y, model.width, model.height
        if isinstance(item, Group) and isinstance(model, Group):
            item.title_on_left = model.title_on_left
    for routed, edge in zip(done.edges, scene.edges):
        edge.points = routed.points.copy()
        for name in _EDGE_SETTINGS:
            setattr(edge, name, getattr(routed, name))
