"""The scene for a view: of layers or of ops, whichever was asked for or suits the graph."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from tensorgraph.analysis import unwrap_graph
from tensorgraph.drawing.overlays import Heat, Overlay
from tensorgraph.drawing.scope_tree import path_of
from tensorgraph.errors import GraphError, UnknownNameError, listed
from tensorgraph.graph import Graph
from tensorgraph.layout.scene import Scene
from tensorgraph.model.model import Model
from tensorgraph.views import heat
from tensorgraph.views.blocks.view import layer_scene
from tensorgraph.views.layers.finder import find_layers
from tensorgraph.views.layers.layer import Layer
from tensorgraph.views.layers.network import output_tensors
from tensorgraph.views.selection import View, drawable_operations, figure_of, is_large, overlay_of

_AS_LAYERS = (
    "The graph is large, so this is an overview of its layers. See its ops with --level ops, "
    "--expand SCOPE or --focus NAME. In Python, these are level=, expand= and focus=."
)


class Chosen(NamedTuple):
    """A scene that is not yet laid out, and a notice of what it leaves out, if it does."""

    scene: Scene
    notice: str = ""


def scene_of(subject: Graph | Model, view: View, nested: bool = False) -> Chosen:
    """With `nested`, closed boxes have contents: a block its layers, and a layer its ops."""
    chosen = _chosen(subject, view, nested)
    if not view.legend:
        chosen.scene.legend = None
    if view.direction != "auto":
        chosen.scene.direction = view.direction
    return chosen


def _chosen(subject: Graph | Model, view: View, nested: bool) -> Chosen:
    if view.level == "layers":
        return _of_layers(find_layers(subject, view.outputs or None), view, nested)
    graph = unwrap_graph(subject)
    asked = view._replace(level="auto", direction="auto", legend=True, cost=None)
    plain = View(radius=view.radius, title=view.title, notes=view.notes)
    is_plain = view.values is None and asked == plain
    if view.level == "auto" and is_plain and (isinstance(subject, Model) or is_large(graph)):
        layers = find_layers(subject)
        if any(layer.family not in ("input", "op") or layer.weights for layer in layers):
            scene, notice = _of_layers(layers, view, nested)
            return Chosen(scene, notice if notice or isinstance(subject, Model) else _AS_LAYERS)
    try:
        return _of_ops(subject, view, nested)
    except UnknownNameError:
        # The name may be one that only the layer view prints.
        if view.level == "auto" and view.values is None and not view.hide:
            with suppress(UnknownNameError):
                return _of_layers(find_layers(subject, view.outputs or None), view, nested)
        raise


def _of_ops(subject: Graph | Model, view: View, nested: bool) -> Chosen:
    graph = unwrap_graph(subject)
    if view.cost:
        outputs = output_tensors(subject, view.outputs or None)
        view = view._replace(heat=heat.op_costs(outputs, view.cost))
    elif view.heat:
        view = view._replace(heat=heat.by_op(view.heat, drawable_operations(graph)))
    figure, closed = figure_of(graph, view, nested=nested)
    if closed is None:
        return Chosen(figure.scene)
    example = f" (such as {listed(closed[:2])})" if closed else ""
    return Chosen(
        figure.scene,
        "The graph is large, so this is an overview, without constants. See more with "
        f"--expand SCOPE{example}, --focus NAME or --collapse LEVELS, and all of it with "
        "--expand '*'. In Python, these are expand=, focus= and collapse=.",
    )


def _of_layers(layers: Sequence[Layer], view: View, nested: bool) -> Chosen:
    if view.values is not None or view.hide:
        raise GraphError("Values and `hide` apply to ops, and not to layers: use the level 'ops'.")
    if not layers:
        raise GraphError(
            "The graph has no outputs to find layers from: name them, or draw its ops."
        )
    scene, closed = layer_scene(layers, view, _overlay(layers, view), nested)
    if not closed:
        return Chosen(scene)
    return Chosen(
        scene,
        "The network is large, so its cheaper blocks are closed. Open one with --level layers "
        f"--expand BLOCK (such as {listed(closed[:2])}), or all with --expand '*'. In Python, "
        "these are level= and expand=.",
    )


def _overlay(layers: Sequence[Layer], view: View) -> Overlay:
    if view.cost:
        return Heat(heat.layer_costs(layers, view.cost))
    ops = [op for layer in layers for op in layer.operations]
    if view.heat:
        view = view._replace(heat=heat.by_op(view.heat, ops, layers))
    return overlay_of(view, map(path_of, ops))
