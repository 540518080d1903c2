"""`draw`: writing a view of a graph as GraphML, SVG or DOT."""

from __future__ import annotations

import gzip
import reprlib
import warnings
from collections.abc import Iterable, Iterator, Mapping
from numbers import Integral
from pathlib import Path
from typing import Any

from tensorgraph.drawing.dot import to_dot
from tensorgraph.drawing.svg import to_svg
from tensorgraph.drawing.yed import to_graphml
from tensorgraph.errors import DTypeError, FormatError, Notice, listed
from tensorgraph.files import PathLike, write_file, write_standard_output
from tensorgraph.formats.graphml import keys
from tensorgraph.formats.source import STANDARD_STREAM
from tensorgraph.graph import Graph, TensorLike
from tensorgraph.graph.gc_pause import collector_paused
from tensorgraph.graph.graph import as_graph
from tensorgraph.layout import lay_out
from tensorgraph.layout.scene import Scene
from tensorgraph.views.selection import HIDEABLE, Subject, View, figure_of

__all__ = ["draw"]

FORMATS = ("graphml", "graphmlz", "svg", "dot")


def draw(
    graph: Graph,
    path: PathLike,
    *,
    format: str | None = None,
    collapse: int | str | Iterable[int | str] = (),
    expand: str | Iterable[str] = (),
    focus: Subject | Iterable[Subject] = (),
    radius: int = 2,
    outputs: Subject | Iterable[Subject] = (),
    hide: str | Iterable[str] = (),
    values: Mapping[Any, Any] | None = None,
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
    graph, format = as_graph(graph), format_for(path, format)
    collapse = _each("collapse", collapse, Integral | str, "names of scopes, or a number of levels")
    expand = _each("expand", expand, str, 'names of scopes, or "*" for all')
    _check("radius", radius, Integral, "a number of steps")
    for option, given in ("values", values), ("heat", heat), ("marks", marks):
        _check(option, given, Mapping | None, "a dict")
    view = View(
        depth=min((int(item) for item in collapse if not isinstance(item, str)), default=None),
        collapse=tuple(item.rstrip("/") for item in collapse if isinstance(item, str)),
        expand=tuple(item.rstrip("/") for item in expand),
        focus=_several(focus),
        radius=radius,
        outputs=_several(outputs),
        hide=_each("hide", hide, str, listed(HIDEABLE)),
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


def _check(option: str, given: object, kind: Any, expected: str) -> None:
    if not isinstance(given, kind):
        raise DTypeError(f"`{option}` takes {expected}, but got {reprlib.repr(given)}.")


def _each(option: str, given: object, kind: Any, expected: str) -> tuple[Any, ...]:
    items = _several(given)
    for item in items:
        _check(option, item, kind, expected)
    return items


def _several(given: object) -> tuple[Any, ...]:
    if isinstance(given, Iterable) and not isinstance(given, str | bytes | TensorLike):
        return tuple(given)
    return () if given is None else (given,)
