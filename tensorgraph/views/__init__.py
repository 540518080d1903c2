"""Choosing what a drawing shows: selections, overviews, overlays, and `draw`."""

from tensorgraph.drawing.formula import to_math
from tensorgraph.drawing.svg import to_svg
from tensorgraph.graph import Graph
from tensorgraph.graph.hooks import hooks
from tensorgraph.layout import lay_out
from tensorgraph.views.selection import View
from tensorgraph.views.scenes import scene_of

__all__: list[str] = []


def _notebook_svg(graph: Graph) -> str:
    scene, _ = scene_of(graph, View())
    lay_out(scene)
    return "".join(to_svg(scene))


hooks.to_math = to_math
hooks.to_svg = _notebook_svg
