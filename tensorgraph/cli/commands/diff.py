"""Compare two graphs: structure, attrs, functions and weights.

Node order, default attrs and the counters in generated names are ignored, and renames are
recognized. Of two models, all else counts too: variables, tables, signatures, initializers, assets,
tags and further MetaGraphs. The exit status is 1 if they differ.
"""

from __future__ import annotations

import argparse
import json
import math

from tensorgraph.analysis import unwrap_graph
from tensorgraph.analysis.diff.differences import Difference
from tensorgraph.analysis.diff.graphs import diff
from tensorgraph.cli.arguments import FILE_HELP
from tensorgraph.cli.destinations import protect_from_drawing
from tensorgraph.cli.terminal import counted, note, progress, say, short_path
from tensorgraph.errors import Error
from tensorgraph.formats.source import Source
from tensorgraph.graph import Graph
from tensorgraph.model.model import Model
from tensorgraph.saved_model.loader import model_of, read_model_source, select
from tensorgraph.views.diff_overlay import notes_of, overlay
from tensorgraph.views.draw import draw

EXAMPLE = """
tensorgraph diff old.pb new.pb --tolerance 1e-6
tensorgraph diff old.pb new.yaml --draw changes.svg
"""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("a", metavar="A", help=FILE_HELP)
    parser.add_argument("b", metavar="B", help="what to compare it with")
    parser.add_argument(
        "--tolerance", type=float, default=0.0, help="by how much two weights may differ"
    )
    parser.add_argument("--json", action="store_true", help="print the differences as JSON")
    parser.add_argument(
        "--draw", metavar="OUT", help="also draw them in colour, as .html, .svg, .graphml or .dot"
    )


def run(args: argparse.Namespace) -> int:
    with progress("Comparing"):
        sources = read_model_source(args.a), read_model_source(args.b)
        for source in sources if args.draw else ():
            protect_from_drawing(source, args.draw)
        a, b = map(_model_or_graph, sources)
        if isinstance(a, Model) != isinstance(b, Model):
            note("note: Only the graphs are compared, as only one of the two is a whole model.")
        differences = diff(a, b, tolerance=args.tolerance)
        if args.draw:
            both, marks = overlay(unwrap_graph(a), unwrap_graph(b), differences)
            title = f"{short_path(args.a)} → {short_path(args.b)}"
            draw(both, args.draw, marks=marks, title=title, notes=notes_of(differences))
    if args.json:
        say(json.dumps(list(map(_as_json, differences)), indent=2))
        return int(bool(differences))
    recounted = 0
    for difference in differences:
        if difference.is_note and difference.kind == "renamed":
            recounted += 1
        else:
            say(str(difference))
    if recounted:
        say(f"= graph: other counters in the names of {counted(recounted, 'function')}")
    total = counted(sum(not difference.is_note for difference in differences), "difference")
    weights = f" Weights differ by at most {differences.largest:.3g}." * bool(differences.largest)
    say(f"{total}.{weights}")
    return int(bool(differences))


def _model_or_graph(source: Source) -> Graph | Model:
    if source.meta_graphs():
        try:
            return model_of(source)
        except Error as error:
            note(f"note: Values, signatures and assets are not compared. {error}")
    return select(source).graph


def _as_json(difference: Difference) -> dict[str, object]:
    # JSON has no infinity.
    is_infinite = math.isinf(difference.largest or 0)
    return difference._asdict() | ({"largest": "inf"} if is_infinite else {})
