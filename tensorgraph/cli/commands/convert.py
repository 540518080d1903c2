"""Write a graph in another format.

Nothing is lost, or a note says what is: of a SavedModel or a MetaGraph, only the graph is taken,
except with --to savedmodel or tfjs. To put an edited graph back into its model, use --into.
"""

from __future__ import annotations

import argparse

from tensorgraph.analysis.check.nodes import settled_attrs
from tensorgraph.cli import destinations
from tensorgraph.cli.arguments import FILE_HELP
from tensorgraph.cli.destinations import protect_model, target_format
from tensorgraph.cli.surgery import whole_model
from tensorgraph.cli.terminal import note, progress
from tensorgraph.errors import Error, listed, suggest
from tensorgraph.formats.api import load, save
from tensorgraph.formats.source import STANDARD_STREAM, Source, read_source
from tensorgraph.formats.table import FORMATS
from tensorgraph.formats.tag_sets import untagged_or_first
from tensorgraph.graph import Graph
from tensorgraph.graph.completion import retyped_attrs
from tensorgraph.graph.traversal import all_operations
from tensorgraph.graph.variables import variable_ops
from tensorgraph.proto.model_pb2 import MetaGraphDef
from tensorgraph.registry.catalog import op_types
from tensorgraph.saved_model.loader import model_of, read_model_source
from tensorgraph.saved_model.meta_graph_reader import asset_defs
from tensorgraph.saved_model.meta_graphs import meta_graphs
from tensorgraph.saved_model.writer import save_model

EXAMPLE = """
tensorgraph convert model.pb model.yaml
tensorgraph convert saved_model_folder - --to pbtxt
tensorgraph convert edited.yaml new_model --into saved_model_folder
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
    parser.add_argument(
        "--open-groups",
        action="store_true",
        help="show every operation of a large GraphML file, not an overview of closed folders",
    )
    parser.add_argument(
        "--into",
        metavar="MODEL",
        help="write a SavedModel that is MODEL with the graph of IN in place of its own",
    )
    parser.add_argument("--tags", help="with --into, the MetaGraph's (default: the first one's)")


def _put_back(args: argparse.Namespace) -> None:
    if args.to not in (None, destinations.SAVED_MODEL):
        raise Error("`--into` writes a SavedModel. Leave out `--to`.")
    target_format(args.target, destinations.SAVED_MODEL)
    with progress(f"Reading {args.input}"):
        graph, source = load(args.input, args.input_format), read_model_source(args.into)
    if mistake := _first_mistake(graph):
        note(f"note: {mistake} For all faults, use `tensorgraph check`.")
    # Of several MetaGraphs, this command takes the graph out of the first.
    metas = meta_graphs(source)
    tags = args.tags or (metas[0].tags if metas else None)
    save_model(model_of(source, tags).with_graph(graph), args.target)


def run(args: argparse.Namespace) -> None:
    if args.into:
        _put_back(args)
        return
    if args.tags:
        raise Error("`--tags` goes with `--into`.")
    format = target_format(args.target, args.to)
    with progress(f"Reading {args.input}"):
        told = args.input_format
        source = read_source(args.input, told) if told else read_model_source(args.input)
        model = whole_model(source) if format in destinations.MODEL_FORMATS else None
        graph = model.graph if model else source.graph()
    if source.kind in _EDITED_BY_HAND:
        _note_incomplete(graph)
    if model:
        destinations.write(model, args)
        return
    protect_model(source, args.target)
    remarks = _left_behind(source, graph)
    if args.target == STANDARD_STREAM:  # A spinner would get between the lines.
        save(graph, args.target, format, open_groups=args.open_groups)
    else:
        with progress(f"Writing {args.target}"):
            save(
                graph,
                args.target,
                format,
                inline_weights=args.inline_weights,
                open_groups=args.open_groups,
            )
    if remarks:
        note(f"note: {remarks}")
    if source.kind in _EDITED_BY_HAND and (mistake := _first_mistake(graph)):
        note(f"note: {mistake} For all faults, use `tensorgraph check`.")


def _note_incomplete(graph: Graph) -> None:
    if names := [op.name for op in all_operations(graph) if settled_attrs(op) or retyped_attrs(op)]:
        note(
            f"note: TensorFlow will refuse the attrs of {listed(names)} as they are. "
            "To complete them, use `tensorgraph repair` in place of `convert`."
        )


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
    advice += "\nTo put the graph back after an edit, use `convert --into`."
    return f"Only the graph was converted. Left behind:{text}{advice}"


def _asset_names(source: Source, meta: MetaGraphDef) -> list[str]:
    names = {asset.filename for asset in asset_defs(meta)}
    if source.kind == "savedmodel" and source.path:
        names.update(path.name for path in source.path.parent.glob("assets/*"))
    return sorted(names)
