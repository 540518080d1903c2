"""The explorer's page: the files in `assets`, around the compressed records of a graph."""

from __future__ import annotations

import base64
import gzip
import hashlib
import html
import json
from collections import defaultdict
from collections.abc import Mapping
from importlib import resources
from string import Template

from tensorgraph.analysis import unwrap_graph
from tensorgraph.analysis.check.checker import check
from tensorgraph.drawing.scope_tree import drawn_operations, path_of
from tensorgraph.graph import Graph
from tensorgraph.graph.gc_pause import collector_paused
from tensorgraph.layout import text
from tensorgraph.model.model import Model
from tensorgraph.views.explorer.op_records import OpTable, Record, Remark
from tensorgraph.views.explorer.scene_records import NodeTable, layers_in, operations_of
from tensorgraph.views.heat import by_op
from tensorgraph.views.scenes import scene_of
from tensorgraph.views.selection import View, drawable_operations, overlay_of, values_of

# They are joined into one script, in this order.
_SCRIPTS = ("elements", "graph", "colours", "camera", "painting", "saving", "panel", "main")
_FRAME_HEIGHT = 640


@collector_paused()
def to_html(subject: Graph | Model, view: View) -> str:
    """The explorer for a view of a graph."""
    encoder = json.JSONEncoder(separators=(",", ":"), allow_nan=False)  # A browser refuses NaN.
    records = "\n".join(map(encoder.encode, _records(subject, view)))
    script = "\n".join(_asset(f"{name}.js") for name in _SCRIPTS)
    return Template(_asset("page.html")).substitute(
        title=html.escape(text.printable(view.title)),
        style=_asset("explorer.css"),
        script=script,
        digest=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        data=base64.b64encode(gzip.compress(records.encode(), 6, mtime=0)).decode(),
    )


def in_a_frame(page: str) -> str:
    """A page as part of another, such as a notebook, to which it has no access."""
    return (
        f'<iframe srcdoc="{html.escape(page)}" sandbox="allow-scripts allow-downloads" '
        f'allow="clipboard-write" title="Graph explorer" style="width: 100%; '
        f'height: {_FRAME_HEIGHT}px; border: 1px solid #8884; border-radius: 8px"></iframe>'
    )


def _asset(name: str) -> str:
    return resources.files(__package__).joinpath("assets", name).read_text("utf-8")


def _records(subject: Graph | Model, view: View) -> list[Record]:
    """The graph's record, and then each level's, which the page reads only when it opens."""
    graph = unwrap_graph(subject)
    # The page colours by these itself, so that it can also stop doing so.
    cost = view.cost if view.cost in ("flops", "parameters") else None
    drawn = view._replace(heat=None, cost=None if cost else view.cost)
    remarks = _remarks(graph, view)
    ops = OpTable(subject, values_of(graph, view), remarks)
    scene = scene_of(subject, drawn, nested=True).scene
    layers = layers_in(scene)
    scenes = {"Layers" if layers else "Ops": scene}
    if layers:
        ops.count_costs(next(e.output.graph for e in layers if e.parent is None))
        whole = View(level="ops", marks=view.marks, cost=drawn.cost, legend=view.legend)
        scenes["Ops"] = scene_of(subject, whole, nested=True).scene
    if view.heat:
        known: set[str] = set()
        for members, named in (
            (list(drawable_operations(graph)), ()),
            (operations_of(layers), layers),
        ):
            amounts = by_op(view.heat, members, named)
            ops.profile |= {op: amounts[path_of(op)] for op in members if path_of(op) in amounts}
            known |= amounts.keys()
        overlay_of(view, known if ops.profile else ())  # It checks the numbers and the names.
    nodes = NodeTable(ops)
    for name, each in scenes.items():
        nodes.add_view(name, each)
    record: Record = {
        "nodes": nodes.nodes,
        "ops": ops.records(),
        "functions": [{"name": text.printable(function.name)} for function in ops.functions],
        "remarks": remarks.get("", []),
        "drawnBy": "Changes" if view.marks is not None else (drawn.cost or "kind").title(),
        "colour": "profile" if view.heat else cost,
        "font": f"{text.FAMILY}, sans-serif",
    }
    return [record, *nodes.levels]


def _remarks(graph: Graph, view: View) -> Mapping[str, list[Remark]]:
    """By the path of an operation, and under "" those on no single one."""
    found: dict[str, list[Remark]] = defaultdict(list)
    paths, notes = set(map(path_of, drawable_operations(graph))), dict(view.notes or {})

    def add(path: str, kind: str, remark: str) -> None:
        if path not in paths:
            path, remark = "", ": ".join(filter(None, [path, remark]))
        found[path].append((kind, "\n".join(map(text.printable, remark.splitlines()))))

    for path, mark in (view.marks or {}).items():
        if mark != "unchanged":
            add(path, str(mark), notes.pop(path, ""))
        if mark in ("added", "removed") and path in graph.functions:
            for op in drawn_operations(graph.functions[path]):
                add(path_of(op), mark, "")
    for path, note in notes.items():
        add(path, "note", note)
    # The drawing of a diff holds two graphs at once, and is not meant to run.
    for finding in check(graph) if view.marks is None else ():
        path = "/".join(filter(None, [finding.function, finding.node]))
        add(path, "note" if finding.is_note else "fault", f"{finding.problem}. {finding.cure}.")
    return found
