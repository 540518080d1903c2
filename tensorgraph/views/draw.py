"""`draw`: writing a view of a graph as GraphML, SVG or DOT."""

from __future__ import annotations

import gzip
import reprlib
import warnings
from collections.abc import Iterable, Iterator, Mapping
from numbers import Integral
from pathlib import Path
from typing import Any

from tensorgraph.analysis import unwrap_graph
from tensorgraph.drawing.dot import to_dot
from tensorgraph.drawing.svg import to_svg
from tensorgraph.drawing.yed import to_graphml
from tensorgraph.errors import DTypeError, FormatError, Notice, listed
from tensorgraph.files import PathLike, write_file, write_standard_output
from tensorgraph.formats.graphml import keys
from tensorgraph.formats.source import STANDARD_STREAM
from tensorgraph.graph import FeedDict, Graph
from tensorgraph.graph.gc_pause import collector_paused
from tensorgraph.graph.lookup import Names, one_or_many
from tensorgraph.layout import lay_out
from tensorgraph.layout.scene import Scene
from tensorgraph.model.model import Model
from tensorgraph.views.selection import HIDEABLE, View, figure_of

__all__ = ["draw"]

FORMATS = ("graphml", "graphmlz", "svg", "dot")


def draw(
    graph: Graph | Model,
    path: PathLike,
    *,
    format: str | None = None,
    collapse: int | str | Iterable[int | str] = (),
    expand: str | Iterable[str] = (),
    focus: Names = (),
    radius: int = 2,
    outputs: Names = (),
    hide: str | Iterable[str] = (),
    values: FeedDict | None = None,
    heat: Mapping[str, float] | None = None,
    marks: Mapping[str, str] | None = None,
) -> None:
    """Write a view of `graph`, without weights, as `.graphml`, `.svg` or `.dot`.

    A large graph becomes an overview, with a notice. For GraphML that loads again, use `save`.

    Args:
        format: In place of the one that the path's suffix tells.
        collapse: Scopes to draw as one box each, by name or pattern; or how many levels to show.
        expand: Scopes or functions to open in an overview or below that level; "*" for all.
        focus: Show only these operations, scopes or functions, and what is `radius` steps away.
        outputs: Show only what these need.
        hide: Any of "constants", "training" and "functions".
        values: Arrays by tensor or tensor name, to show on the edges.
        heat: A number by operation name, such as its time, to colour by. Scopes sum.
        marks: "added", "removed" or "changed" by operation name, to colour by.
    """
    graph, format = unwrap_graph(graph), format_for(path, format)
    collapsed, expanded, hidden = _as_tuple(collapse), _as_tuple(expand), _as_tuple(hide)
    for option, items, kind, expected in [
        ("collapse", collapsed, Integral | str, "names of scopes, or a number of levels"),
        ("expand", expanded, str, 'names of scopes, or "*" for all'),
        ("hide", hidden, str, listed(HIDEABLE)),
        ("radius", [radius], Integral, "a number of steps"),
        ("values", [values], Mapping | None, "a dict"),
        ("heat", [heat], Mapping | None, "a dict"),
        ("marks", [marks], Mapping | None, "a dict"),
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
        heat=heat,
        marks=marks,
    )
    chunks = _render(graph, view, format)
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


def _render(graph: Graph, view: View, format: str) -> Iterable[bytes]:
    with collector_paused():
        figure, closed = figure_of(graph, view)
        if format != "dot":
            lay_out(figure.scene)
    if closed is not None:
        example = f" (such as {listed(closed[:2])})" if closed else ""
        warnings.warn(
            "The graph is large, so this is an overview, without constants. See more with "
            f"--expand SCOPE{example}, --focus NAME or --collapse LEVELS, and all of it with "
            "--expand '*'. In Python, these are expand=, focus= and collapse=.",
            Notice,
            stacklevel=3,
        )
    chunks = map(str.encode, _document(figure.scene, format))
    return [gzip.compress(b"".join(chunks), 6, mtime=0)] if format == "graphmlz" else chunks


def _document(scene: Scene, format: str) -> Iterator[str]:
    if format.startswith("graphml"):
        return to_graphml(scene, {keys.FORMAT: str(keys.VERSION)})
    return to_svg(scene) if format == "svg" else to_dot(scene)


def _as_tuple(given: object) -> tuple[Any, ...]:
    return () if given is None else tuple(one_or_many(given))
