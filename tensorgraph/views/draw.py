"""`draw`: writing a view of a graph as GraphML, SVG, DOT or HTML."""

from __future__ import annotations

import gzip
import reprlib
import warnings
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from numbers import Integral
from pathlib import Path
from typing import Any

from tensorgraph.analysis import unwrap_graph
from tensorgraph.drawing.dot import to_dot
from tensorgraph.drawing.svg import to_svg
from tensorgraph.drawing.yed import to_graphml
from tensorgraph.errors import DTypeError, FormatError, GraphError, Notice, listed
from tensorgraph.files import PathLike, write_file, write_standard_output
from tensorgraph.formats.graphml import keys
from tensorgraph.formats.source import STANDARD_STREAM
from tensorgraph.graph import FeedDict, Graph
from tensorgraph.graph.gc_pause import collector_paused
from tensorgraph.graph.lookup import Names, one_or_many
from tensorgraph.layout import lay_out
from tensorgraph.layout.scene import Direction, Scene
from tensorgraph.model.model import Model
from tensorgraph.views.explorer.page import in_a_frame, to_html
from tensorgraph.views.heat import COSTS
from tensorgraph.views.scenes import scene_of
from tensorgraph.views.selection import HIDEABLE, View

__all__ = ["draw"]

FORMATS = ("graphml", "graphmlz", "svg", "dot", "html")
LEVELS = ("auto", "layers", "ops")
DIRECTIONS = ("auto", "down", "right")


class Drawing:
    """A view that has been laid out. As the value of a cell, it shows itself in Jupyter."""

    def __init__(self, scene: Scene, subject: Graph | Model, view: View) -> None:
        self._scene, self._subject, self._view = scene, subject, view

    def save(self, path: PathLike, *, format: str | None = None) -> None:
        """Write it, in the format that is given or else that the suffix tells."""
        format = format_for(path, format)
        _write([self._page] if format == "html" else _document(self._scene, format), path, format)

    @cached_property
    def _page(self) -> str:
        return to_html(self._subject, self._view)

    def _repr_html_(self) -> str:
        return in_a_frame(self._page)

    def _repr_svg_(self) -> str:
        return "".join(to_svg(self._scene))

    def __repr__(self) -> str:
        return f"<drawing of {self._scene.width:.0f} by {self._scene.height:.0f} points>"


def draw(
    graph: Graph | Model,
    path: PathLike | None = None,
    *,
    format: str | None = None,
    collapse: int | str | Iterable[int | str] = (),
    expand: str | Iterable[str] = (),
    focus: Names = (),
    radius: int = 2,
    outputs: Names = (),
    hide: str | Iterable[str] = (),
    values: FeedDict | None = None,
    heat: Mapping[str, float] | str | None = None,
    marks: Mapping[str, str] | None = None,
    level: str = "auto",
    direction: Direction = "auto",
    legend: bool = True,
    title: str = "Graph",
    notes: Mapping[str, str] | None = None,
) -> Drawing | None:
    """Write a view of `graph`, without weights, as `.graphml`, `.svg`, `.dot` or `.html`.

    Without a path, return a drawing that shows itself in Jupyter. For GraphML that loads again, use
    `save`.

    Args:
        format: In place of the one that the path's suffix tells.
        collapse: Scopes to draw as one box each, by name or pattern; or how many levels to show.
        expand: Scopes or functions to open in an overview or below that level; "*" for all.
        focus: Show only these operations, scopes or functions, and what is `radius` steps away.
        outputs: Show only what these need.
        hide: Any of "constants", "training" and "functions".
        values: Arrays by tensor or tensor name, to show on the edges.
        heat: "flops", "parameters" or "activations"; or a number by the name of an operation or
            a scope, such as its time. Boxes are coloured by their share.
        marks: "added", "removed" or "changed" by operation name, to colour by.
        level: "layers" or "ops". "auto" is layers for a model or a large graph, unless one of the
            options above is given, a cost as `heat` aside.
        direction: "down" or "right". "auto" is the one that suits a page, and down for ops.
        legend: Whether to explain the colours below the drawing.
        title: The heading of the HTML explorer.
        notes: Texts by operation name, for the explorer's panel.
    """
    unwrap_graph(graph)
    format = None if path is None else format_for(path, format)
    cost = heat if isinstance(heat, str) else None
    for option, given, choices in [
        ("level", level, LEVELS),
        ("direction", direction, DIRECTIONS),
        ("heat", "flops" if cost is None else cost, COSTS),
    ]:
        if given not in choices:
            raise GraphError(f"`{option}` is one of {listed(choices)}, not {reprlib.repr(given)}.")
    if heat is not None and marks is not None:
        raise GraphError("Heat and marks both colour the boxes: give only one of them.")
    collapsed, expanded, hidden = _as_tuple(collapse), _as_tuple(expand), _as_tuple(hide)
    for option, items, kind, expected in [
        ("collapse", collapsed, Integral | str, "names of scopes, or a number of levels"),
        ("expand", expanded, str, 'names of scopes, or "*" for all'),
        ("hide", hidden, str, listed(HIDEABLE)),
        ("radius", [radius], Integral, "a number of steps"),
        ("values", [values], Mapping | None, "a dict"),
        ("heat", [heat], Mapping | str | None, "a dict, or the name of a cost"),
        ("marks", [marks], Mapping | None, "a dict"),
        ("title", [title], str, "a string"),
        ("notes", [notes], Mapping | None, "a dict"),
    ]:
        for item in items:
            if not isinstance(item, kind):
                raise DTypeError(f"`{option}` takes {expected}, but got {reprlib.repr(item)}.")
    view = View(
        depth=min((int(item) for item in collapsed if not isinstance(item, str)), default=None),
        collapse=tuple(item.rstrip("/") for item in collapsed if isinstance(item, str)),
        expand=tuple(item.rstrip("/") for item in expanded),
        focus=_as_tuple(focus),
        radius=radius,
        outputs=_as_tuple(outputs),
        hide=hidden,
        values=values,
        heat=None if isinstance(heat, str) else heat,
        marks=marks,
        cost=cost,
        level=level,
        direction=direction,
        legend=legend,
        title=title,
        notes={str(name): str(note) for name, note in (notes or {}).items()},
    )
    if path is not None and format == "html":
        _write([to_html(graph, view)], path, format)
        return None
    with collector_paused():
        scene, notice = scene_of(graph, view, nested=format not in ("svg", "dot"))
        if format != "dot":
            lay_out(scene)
    if notice:
        warnings.warn(notice, Notice, stacklevel=2)
    if path is None or format is None:
        return Drawing(scene, graph, view)
    _write(_document(scene, format), path, format)
    return None


def _write(document: Iterable[str], path: PathLike, format: str) -> None:
    chunks: Iterable[bytes] = map(str.encode, document)
    if format == "graphmlz":
        chunks = [gzip.compress(b"".join(chunks), 6, mtime=0)]
    if path == STANDARD_STREAM:
        write_standard_output(chunks, is_text=format != "graphmlz")
    else:
        write_file(path, chunks)


def format_for(path: PathLike, format: str | None) -> str:
    """The format that was asked for, or else the one that the suffix tells."""
    chosen = str(format or Path(path).suffix[1:]).lower()
    chosen = "dot" if chosen == "gv" else chosen
    if not chosen:
        raise FormatError(
            f"Cannot tell what to draw {path} as. End the name with .graphml, .svg or .dot, or "
            "give the format: `--to` on the command line, `format=` in Python."
        )
    if chosen not in FORMATS:
        raise FormatError(
            f"Cannot draw {path} as {chosen!r}. The formats are {listed(FORMATS)}; "
            "for a PNG or PDF, convert the SVG, for instance with `rsvg-convert`."
        )
    return chosen


def _document(scene: Scene, format: str) -> Iterator[str]:
    if format.startswith("graphml"):
        return to_graphml(scene, {keys.FORMAT: str(keys.VERSION)})
    return to_svg(scene) if format == "svg" else to_dot(scene)


def _as_tuple(given: object) -> tuple[Any, ...]:
    return () if given is None else tuple(one_or_many(given))
