"""Draw a view of a graph as GraphML (for yEd), SVG, DOT, or HTML to explore.

A model or a large graph is drawn as layers, and a small graph as ops. A view has no weights and
does not load again: for GraphML that does, use `convert`.
"""

from __future__ import annotations

import argparse
import re
from contextlib import nullcontext
from functools import partial

from tensorgraph.cli.arguments import (
    FEED_HELP,
    FILE_HELP,
    SHAPE_HELP,
    add_graph_arguments,
    parse_feeds,
)
from tensorgraph.cli.destinations import protect_from_drawing
from tensorgraph.cli.signatures import signature_tensors, with_input_shapes
from tensorgraph.cli.terminal import note, progress, short_path
from tensorgraph.errors import Error, OpError, listed
from tensorgraph.formats.source import STANDARD_STREAM
from tensorgraph.graph import Graph, Tensor
from tensorgraph.graph.lookup import find_tensor
from tensorgraph.graph.traversal import descendants
from tensorgraph.model.model import Model
from tensorgraph.model.signature import DEFAULT_SIGNATURE, Signature
from tensorgraph.runtime.session import Session
from tensorgraph.saved_model.loader import read_model_source, select, selected_model
from tensorgraph.saved_model.meta_graphs import MetaGraph
from tensorgraph.transforms.user_names import find_name
from tensorgraph.views.draw import DIRECTIONS, FORMATS, LEVELS, draw, format_for
from tensorgraph.views.heat import COSTS
from tensorgraph.views.probes import initializers, observable
from tensorgraph.views.selection import HIDEABLE

EXAMPLE = """
tensorgraph draw model.pb model.svg
tensorgraph draw model.pb explorer.html
tensorgraph draw saved_model_folder costs.svg --heat flops --input images=1,224,224,3
tensorgraph draw saved_model_folder model.graphml --collapse 2 --hide training
tensorgraph draw model.pb part.svg --focus dense/MatMul --feed x=[[1,2,3]]
"""

_FAILED_NODE = re.compile(r"\{\{node ([^}]+)\}\}")
_MOST_FAILURES = 8


def _level_or_name(text: str) -> int | str:
    return int(text) if text.isascii() and text.isdigit() and len(text) < 10 else text


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("input", metavar="IN", help=FILE_HELP)
    parser.add_argument("output", metavar="OUT", help="the file to write, or - for stdout")
    parser.add_argument(
        "--to", metavar="FORMAT", help=f"{', '.join(FORMATS)} (default: by the suffix of OUT)"
    )
    add_view_arguments(parser)


def add_view_arguments(parser: argparse.ArgumentParser) -> None:
    """The options that `view` has too."""
    add_graph_arguments(parser)
    page = parser.add_argument_group("how to show it")
    page.add_argument(
        "--level",
        choices=LEVELS,
        default="auto",
        help="auto: layers for a model or a large graph, but ops with an option of the next group",
    )
    page.add_argument("--direction", choices=DIRECTIONS, default="auto", help="of the data flow")
    page.add_argument("--no-legend", action="store_true", help="leave out the legend")
    page.add_argument("--heat", choices=COSTS, help="colour by the share of this cost")
    page.add_argument(
        "--input",
        dest="shapes",
        action="append",
        metavar="NAME=SHAPE",
        help=f"an input's shape, {SHAPE_HELP}",
    )
    view = parser.add_argument_group("what to show (each but --radius may be repeated)")
    repeated = partial(view.add_argument, action="append", default=[])
    repeated(
        "--collapse",
        metavar="SCOPE|LEVELS",
        type=_level_or_name,
        help="a scope or pattern to draw as one box; or how many levels of scopes to show",
    )
    repeated("--expand", metavar="SCOPE", help="a scope or function to open; '*' for all")
    repeated("--focus", metavar="NAME", help="only this op, scope or function and its neighbours")
    view.add_argument(
        "--radius", metavar="STEPS", type=int, default=2, help="how far --focus looks (default: 2)"
    )
    repeated("--output", dest="outputs", metavar="NAME", help="only what this output needs")
    repeated("--hide", choices=HIDEABLE, help="leave these out")
    repeated("--feed", metavar="NAME=VALUE", help=f"run the graph and show values; {FEED_HELP}")


def run(args: argparse.Namespace) -> None:
    format = format_for(args.output, args.to)
    feeds = parse_feeds(args.feed)
    if feeds and args.shapes:
        raise Error("The values of --feed decide the shapes: leave out --input.")
    with progress(f"Reading {args.input}"):
        source = read_model_source(args.input)
        chosen = select(source, args.tags, args.function)
        model = selected_model(source, chosen) if feeds else None
        graph = model.graph if model else with_input_shapes(chosen.graph, chosen.meta, args.shapes)
    protect_from_drawing(source, args.output)
    values = _values(model, feeds) if model else None
    subject = _subject(graph, chosen.meta)
    if format == "html" and chosen.meta:
        try:  # The explorer tells the statistics of the weights.
            variables = (model or selected_model(source, chosen)).variables
            subject = subject if isinstance(subject, Model) else Model(graph, initializers=())
            subject.variables = variables
        except Error as error:
            note(f"note: The variables have no statistics. {error}")
    # On standard output, a spinner would get between the lines.
    with nullcontext() if args.output == STANDARD_STREAM else progress(f"Drawing {args.output}"):
        draw(
            subject,
            args.output,
            format=format,
            level=args.level,
            direction=args.direction,
            legend=not args.no_legend,
            heat=args.heat,
            collapse=args.collapse,
            expand=args.expand,
            focus=args.focus,
            radius=args.radius,
            outputs=_outputs(chosen.meta, graph, args.outputs),
            hide=args.hide,
            values=values,
            title=short_path(args.input),
        )


def _subject(graph: Graph, meta: MetaGraph | None) -> Graph | Model:
    """With a signature it is a model, though one without its variables' values."""
    outputs = signature_tensors(graph, meta, "outputs")
    signatures = {DEFAULT_SIGNATURE: Signature({}, outputs)}
    return Model(graph, signatures=signatures, initializers=()) if outputs else graph


def _outputs(meta: MetaGraph | None, graph: Graph, names: list[str]) -> list[str]:
    """A signature's key goes before a scope of that name, which in Keras holds only weights."""
    signatures = meta.describe()["signatures"] if meta and names else {}
    keyed: dict[str, str] = {}
    for key in sorted(signatures, key=lambda key: key == DEFAULT_SIGNATURE):
        keyed |= {name: row["op"] for name, row in signatures[key]["outputs"].items()}
    return [keyed[n] if n not in graph and keyed.get(n, "") in graph else n for n in names]


def _values(model: Model, feeds: dict[str, object]) -> dict[Tensor, object]:
    graph = model.graph
    fed = {_input(model, name): value for name, value in feeds.items()}
    fetches = observable(graph, fed)
    assignments = [] if model.variables else initializers(graph)
    runnable = graph if assignments else model
    with progress("Running"), Session(runnable, allow_soft_placement=True) as session:
        if assignments:
            note("note: The file holds no trained values, so variables have their initial ones.")
            session.run(assignments)
        for _ in range(_MOST_FAILURES):
            try:
                return dict(zip(fetches, session.run(fetches, fed)))
            except OpError as error:
                # The values up to an op that fails are what explains the failure.
                names = [name for name in _FAILED_NODE.findall(str(error)) if name in graph]
                downstream = descendants(graph[name] for name in names)
                if not any(tensor.op in downstream for tensor in fetches):
                    raise
                fetches = [tensor for tensor in fetches if tensor.op not in downstream]
                note(f"note: No values from {names[0]!r} on, which failed: {str(error).strip()}")
        return dict(zip(fetches, session.run(fetches, fed)))


def _input(model: Model, name: str) -> Tensor:
    """A tensor by its name, or by its key in the signatures."""
    keyed: set[Tensor] = {s.inputs[name] for s in model.signatures.values() if name in s.inputs}
    if name in model.graph or not keyed:
        return find_tensor(model.graph, find_name(model, name))
    default = model.signatures.get(DEFAULT_SIGNATURE)
    keyed = {default.inputs[name]} if default and name in default.inputs else keyed
    if len(keyed) > 1:
        choices = listed(sorted(tensor.name for tensor in keyed))
        raise Error(f"The signatures disagree on what {name!r} is. Feed one of {choices}.")
    return keyed.pop()
