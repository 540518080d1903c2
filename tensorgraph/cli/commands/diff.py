"""Compare two graphs: structure, attrs, functions and weights.

Node order and default attrs are ignored, and renames are recognized. The exit status is 1 if the
graphs differ.
"""

from __future__ import annotations

import argparse
import json
import math
from collections.abc import Iterator, Mapping

from tensorgraph.analysis.comparing import diff
from tensorgraph.analysis.differences import Difference, Differences
from tensorgraph.analysis.overlaying import overlay
from tensorgraph.analysis.weight_differences import in_tensors
from tensorgraph.cli.arguments import FILE_HELP
from tensorgraph.cli.targets import protect_from_drawing
from tensorgraph.cli.terminal import counted, note, progress, say
from tensorgraph.errors import Error
from tensorgraph.formats.draw import draw
from tensorgraph.formats.models.loading import model_of, read_model_source
from tensorgraph.formats.source import Source
from tensorgraph.graph import Graph
from tensorgraph.values.arrays import Array
from tensorgraph.values.tensors import TensorValue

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
        "--draw", metavar="OUT", help="also draw them in colour, as .svg, .graphml or .dot"
    )


def run(args: argparse.Namespace) -> int:
    with progress("Comparing"):
        sources = read_model_source(args.a), read_model_source(args.b)
        for source in sources if args.draw else ():
            protect_from_drawing(source, args.draw)
        (a, old), (b, new) = map(_graph_and_values, sources)
        differences = diff(a, b, tolerance=args.tolerance)
        differences = Differences(
            [*differences, *_in_values(old, new, differences, args.tolerance)]
        )
        if args.draw:
            both, marks = overlay(a, b, differences)
            draw(both, args.draw, marks=marks)
    if args.json:
        say(json.dumps(list(map(_plain, differences)), indent=2))
        return int(bool(differences))
    for difference in differences:
        say(str(difference))
    total = counted(sum(not difference.is_note for difference in differences), "difference")
    weights = f" Weights differ by at most {differences.largest:.3g}." * bool(differences.largest)
    say(f"{total}.{weights}")
    return int(bool(differences))


def _graph_and_values(source: Source) -> tuple[Graph, Mapping[str, Array]]:
    if source.meta_graphs():
        try:
            model = model_of(source)
            return model.graph, model.variables
        except Error as error:
            note(f"note: The values of variables are not compared. {error}")
    return source.graph(), {}


def _in_values(
    old: Mapping[str, Array], new: Mapping[str, Array], known: Differences, tolerance: float
) -> Iterator[Difference]:
    """In the variables that both models have, one at a time."""
    renames = [d for d in known if d.kind == "renamed" and not d.function]
    origins = {d.node: d.detail.removeprefix("renamed from ") for d in renames}
    for name in new:
        if (origin := origins.get(name, name)) in old:
            mine, theirs = (TensorValue.of(v, copy=False) for v in (old[origin], new[name]))
            yield from in_tensors(name, "value", mine, theirs, tolerance)


def _plain(difference: Difference) -> dict[str, object]:
    # JSON has no infinity.
    is_infinite = math.isinf(difference.largest or 0)
    return difference._asdict() | ({"largest": "inf"} if is_infinite else {})
