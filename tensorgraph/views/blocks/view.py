"""The layer view of a graph or a model, with the options of `tg.draw` applied."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from fnmatch import fnmatchcase

from tensorgraph.drawing.overlays import Overlay
from tensorgraph.drawing.scope_roles import RoleIndex
from tensorgraph.drawing.scope_tree import path_of
from tensorgraph.errors import GraphError, UnknownNameError, suggest
from tensorgraph.graph.lookup import name_of
from tensorgraph.layout import fits_a_page
from tensorgraph.layout.scene import Box, Group, Scene
from tensorgraph.layout.text import printable, shortened
from tensorgraph.views.blocks import texts
from tensorgraph.views.blocks.block import Block
from tensorgraph.views.blocks.figure import LayerFigure
from tensorgraph.views.blocks.grouping import BlockTree
from tensorgraph.views.blocks.opening import open_to_fit
from tensorgraph.views.layers.layer import Layer
from tensorgraph.views.selection import View, ops_scene

_BUDGETS = (72, 56, 44, 34, 26, 18)  # The numbers of boxes to try on a page.


def layer_scene(
    layers: Sequence[Layer], view: View, overlay: Overlay, nested: bool
) -> tuple[Scene, list[str]]:
    """The scene, and the names of the blocks that stay closed for lack of room, costliest first."""
    tree = BlockTree(_in_focus(layers, view) if view.focus else layers)
    blocks = tree.root.walk()
    shut = {block for pattern in view.collapse for block in _named(blocks, pattern)}
    wanted = {block for pattern in view.expand for block in _named(blocks, pattern)}
    for most in _BUDGETS:
        for block in reversed(blocks[1:]):
            is_wanted = block in wanted or any(m in wanted or m.is_open for m in block.members)
            block.is_open = is_wanted and bool(block.members) and block not in shut
        if view.depth is None:
            open_to_fit(tree.root, shut, most)
        else:
            _open_levels(tree.root, view.depth, shut)
        figure = LayerFigure(tree, tree.root.members, overlay)
        figure.add_outputs()
        figure.scene.direction = view.direction
        if wanted or view.depth is not None or fits_a_page(figure.scene):
            break
    figure.add_legend()
    if nested:
        _fill_folders(tree, figure, overlay, RoleIndex())
    closed = [b for b in figure.blocks.values() if b.members and b.kind != "ops" and b not in shut]
    closed.sort(key=lambda block: -block.flops)
    return figure.scene, [texts.name(block) for block in closed if view.depth is None]


def _open_levels(block: Block, levels: int, shut: set[Block]) -> None:
    for member in block.members:
        left = levels - (member.kind != "run")
        if member.members and member not in shut and left > 0:
            member.is_open = True
            _open_levels(member, left, shut)


def _named(blocks: list[Block], pattern: str) -> list[Block]:
    """The blocks that go by a name or a pattern, or by the title that a drawing gave them."""

    def matches(name: str) -> bool:
        return name == pattern or fnmatchcase(name, pattern)

    def labels(block: Block) -> list[str]:
        titles = (texts.title(replace(block, is_open=is_open)) for is_open in (False, True))
        return [texts.name(block), *titles, *block.name.split(" … ")]

    found = [block for block in blocks[1:] if any(map(matches, labels(block)))]
    # A layer that has no box of its own, by the innermost block that stands for it.
    for layer in () if found else filter(lambda layer: matches(layer.name), blocks[0].layers):
        found.append(next(block for block in reversed(blocks) if layer in block.layers))
    if not found and pattern != "*":
        known = [name for block in blocks[1:] for name in labels(block) if name]
        raise UnknownNameError(
            f"The network has no layer or block {pattern!r}.{suggest(pattern, known)}"
        )
    return found


def _in_focus(layers: Sequence[Layer], view: View) -> list[Layer]:
    """The layers in focus, those at most `radius` steps before or after, and their loops."""
    if view.radius < 0:
        raise GraphError(f"A radius counts steps from 0 up, but got {view.radius}.")
    tree = BlockTree(layers)
    inputs, blocks = tree.network.inputs, tree.root.walk()
    centres: set[Layer] = set()
    for name in map(name_of, view.focus):
        own = [layer for layer in layers if fnmatchcase(layer.name, name) or layer.name == name]
        own = own or [layer for layer in layers if _has_op(layer, name)]
        own = own or [layer for layer in layers if name == "Output" and layer.is_output]
        own = own or [layer for layer in layers if layer.name == f"serving_default_{name}"]
        centres.update(own or (layer for block in _named(blocks, name) for layer in block.layers))
    before, after = set(centres), set(centres)
    for _ in range(min(view.radius, len(layers))):
        before |= {source for layer in before for source in inputs[layer]}
        after |= {layer for layer in layers if not after.isdisjoint(inputs[layer])}
    kept = before | after
    for layer in reversed(layers):
        if layer in kept and layer.parent:
            kept.add(layer.parent)
    return [layer for layer in layers if layer in kept]


def _has_op(layer: Layer, name: str) -> bool:
    """An inlined op also goes by the end of its name."""
    return any(f"/{path_of(op)}".endswith(f"/{name}") for op in layer.operations)


def _fill_folders(tree: BlockTree, figure: LayerFigure, overlay: Overlay, roles: RoleIndex) -> None:
    """A block opens to its members, a box in a repeat to its copies, and a layer to its ops."""

    def ops_of(layers: Sequence[Layer]) -> Scene | None:
        ops = [op for layer in layers for op in layer.operations]
        return ops_scene(ops, overlay, roles) if ops else None

    for box, block in figure.blocks.items():
        if block.members:
            open_to_fit(Block("run", block.layers, block.members, is_open=True), (), _BUDGETS[1])
            inner = LayerFigure(
                tree, [replace(block, is_open=True)] if block.count else block.members, overlay
            )
            _fill_folders(tree, inner, overlay, roles)
            box.contents = inner.scene
            continue
        copies = list(zip(*(tree.with_copies([layer]) for layer in block.layers)))
        if len(copies) == 1:
            box.contents = ops_of(block.layers)
            continue
        box.contents = Scene(Group(None, "", box.look))
        for copy in copies:
            name = Block("unit", list(copy)).main.name
            folder = Box(box.contents.root, shortened(name, texts.LONGEST), box.title, box.look)
            folder.subjects, folder.contents = copy, ops_of(copy)
            folder.properties.update(box.properties, name=printable(name))
