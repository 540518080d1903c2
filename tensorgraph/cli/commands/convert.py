"""Write a graph in another format.

Nothing is lost, or a note says what is: of a SavedModel or a MetaGraph, only the graph is taken,
except with --to savedmodel or tfjs.
"""

from __future__ import annotations

import argparse

from tensorgraph.cli import destinations
from tensorgraph.cli.arguments import FILE_HELP
from tensorgraph.cli.destinations import protect_model, target_format
from tensorgraph.cli.surgery import whole_model
from tensorgraph.cli.terminal import note, progress
from tensorgraph.errors import listed, suggest
from tensorgraph.formats.api import save
from tensorgraph.formats.source import STANDARD_STREAM, Source, read_source
from tensorgraph.formats.table import FORMATS
from tensorgraph.formats.tag_sets import untagged_or_first
from tensorgraph.graph import Graph
from tensorgraph.graph.variables import variable_ops
from tensorgraph.proto.model_pb2 import MetaGraphDef
from tensorgraph.registry.catalog import op_types
from tensorgraph.saved_model.loader import read_model_source
from tensorgraph.saved_model.meta_graph_reader import asset_defs
from tensorgraph.saved_model.meta_graphs import meta_graphs

EXAMPLE = """
tensorgraph convert model.pb model.yaml
tensorgraph convert saved_model_folder - --to pbtxt
"""

_EDITED_BY_HAND = ("yaml", "graphml")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("input", metavar="IN", help=FILE_HELP)
    destinations.add_arguments(parser)
    parser.add_argument(
        "--from",
        dest="input_format",
        metavar="FORMAT",
        help=f"{', '.join(FORMATS)} (default: by the content of IN)",
    )
    parser.add_argument(
        "--inline-weights",
        action="store_true",
        help="keep large weights inside a YAML or GraphML file, not in a file beside it",
    )


def run(args: argparse.Namespace) -> None:
    format = target_format(args.target, args.to)
    with progress(f"Reading {args.input}"):
        told = args.input_format
        source = read_source(args.input, told) if told else read_model_source(args.input)
        model = whole_model(source) if format in destinations.MODEL_FORMATS else None
        graph = model.graph if model else source.graph()
    if model:
        destinations.write(model, args)
        return
    protect_model(source, args.target)
    remarks = _left_behind(source, graph)
    if args.target == STANDARD_STREAM:  # A spinner would get between the lines.
        save(graph, args.target, format)
    else:
        with progress(f"Writing {args.target}"):
            save(graph, args.target, format, inline_weights=args.inline_weights)
    if remarks:
        note(f"note: {remarks}")
    if source.kind in _EDITED_BY_HAND and (mistake := _first_mistake(graph)):
        note(f"note: {mistake} For all faults, use `tensorgraph check`.")


def _first_mistake(graph: Graph) -> str:
    """A name that leads nowhere, which is kept as it is but is likely a mistake in an edit."""
    for op in graph:
        for other in op.dependencies():
            if other.is_missing:
                hint = suggest(other.name, [each.name for each in graph])
                return f"The input {other.name!r} of {op.name!r} is not in the graph.{hint}"
        if op.schema is None and op.type not in graph.functions:
            return f"The op {op.type!r} of {op.name!r} is not known.{suggest(op.type, op_types())}"
    return ""


def _left_behind(source: Source, graph: Graph) -> str:
    """Sentences on what a model holds beside this graph; none for a bare graph."""
    metas = meta_graphs(source)
    if not metas:
        return ""
    others = [meta.fields for meta in metas]
    first = others.pop(untagged_or_first([meta.tags for meta in metas]))
    variables = [op.name for op in variable_ops(graph)]
    parts = {
        "the values of the variables": variables,
        "the signatures": sorted(first.signature_def),
        "the collections": sorted(first.collection_def),
        "the assets": _asset_names(source, first),
        "the tags": list(first.meta_info_def.tags),
        "the other MetaGraphs, tagged": [",".join(each.meta_info_def.tags) for each in others],
    }
    lines = [f"{what} {listed(names, 4)}" for what, names in parts.items() if names]
    if first.HasField("saver_def"):
        lines.append("the saver's settings")
    if first.HasField("object_graph_def"):
        lines.append("the object graph, which tf.saved_model.load needs")
    text = "".join(f"\n  {line}" for line in lines or ["the model's metadata"])
    advice = "\nTo keep the values, as constants, use `tensorgraph freeze`." if variables else ""
    return f"Only the graph was converted. Left behind:{text}{advice}"


def _asset_names(source: Source, meta: MetaGraphDef) -> list[str]:
    names = {asset.filename for asset in asset_defs(meta)}
    if source.kind == "savedmodel" and source.path:
        names.update(path.name for path in source.path.parent.glob("assets/*"))
    return sorted(names)
