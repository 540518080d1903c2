"""Show what a file holds: inputs, likely outputs, signatures, op counts and costs.

Counts cover the bodies of functions. In the costs, a dimension that is not a number counts as 1:
give sizes with --input.
"""

from __future__ import annotations

import argparse
import json
from functools import reduce
from typing import TYPE_CHECKING, Any, TypeAlias

import tensorgraph as tg
from tensorgraph.analysis.costs import Cost, costs_by_scope
from tensorgraph.analysis.lineage import needed_inputs
from tensorgraph.analysis.summary import summarize
from tensorgraph.cli.arguments import FILE_HELP, SHAPE_HELP, add_graph_arguments
from tensorgraph.cli.signatures import signature_tensors, with_input_shapes
from tensorgraph.cli.terminal import counted, progress, say, say_table
from tensorgraph.graph import Graph, Tensor
from tensorgraph.graph.variables import variable_ops
from tensorgraph.proto.model_pb2 import SavedObjectGraph
from tensorgraph.saved_model.callables import callables, captured_parameters
from tensorgraph.saved_model.loader import read_model_source, select
from tensorgraph.values.dims import SymbolicDim

if TYPE_CHECKING:
    from tensorgraph.views.layers.layer import Layer

EXAMPLE = """
tensorgraph inspect model.pb
tensorgraph inspect model.pb --input images=1,224,224,3 --depth 2
"""

_Json: TypeAlias = dict[str, Any]  # An object in the report, as --json prints it.

_MOST_ROWS = 12
_KINDS = {
    "graphdef": "GraphDef",
    "metagraph": "MetaGraph",
    "savedmodel": "SavedModel",
    "yaml": "YAML graph",
    "graphml": "GraphML graph",
    "tensor_stream": "tensor_stream graph",
    "tfjs": "TensorFlow.js graph model",
    "events": "TensorBoard event file",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help=FILE_HELP)
    parser.add_argument(
        "--input", action="append", metavar="NAME=SHAPE", help=f"an input's shape, {SHAPE_HELP}"
    )
    parser.add_argument(
        "--depth", type=int, default=1, help="the levels of scopes in the costs (default: 1)"
    )
    parser.add_argument("--layers", action="store_true", help="list the network's layers")
    add_graph_arguments(parser)
    parser.add_argument("--all", action="store_true", help="cut no table short")
    parser.add_argument("--json", action="store_true", help="print everything as JSON")


def run(args: argparse.Namespace) -> None:
    with progress(f"Inspecting {args.file}"):
        report = _report(args)
    if args.json:
        say(json.dumps(report, indent=2, default=_plain_layer))
    elif args.layers:
        say(str(report["layers"]))
    else:
        _print(report, None if args.all else _MOST_ROWS)


def _report(args: argparse.Namespace) -> _Json:
    source = read_model_source(args.file)
    graph, meta, metas, _ = select(source, args.tags, args.function)
    objects = meta.fields.object_graph_def if meta else SavedObjectGraph()
    functions = callables(objects)
    model = meta.describe() if meta else {"tags": [], "signatures": {}}
    graph = with_input_shapes(graph, meta, args.input)
    summary = summarize(graph)
    # Without a signature, only the saver uses the variables in the graph.
    captured = 0 if model["signatures"] else captured_parameters(graph, objects)
    inputs = list(signature_tensors(graph, meta, "inputs").values())
    outputs = list(signature_tensors(graph, meta, "outputs").values())
    return {
        "kind": source.kind,
        "is_text": source.is_text,
        "producer": graph.producer,
        "operations": summary.operations,
        "functions": len(graph.functions),
        "parameters": max(summary.parameters, captured),
        "inputs": list(map(_described, dict.fromkeys(inputs + summary.inputs))),
        "outputs": _described_outputs(outputs + summary.outputs),
        **model,
        "other_tags": [list(other.tags) for other in metas if [*other.tags] != model["tags"]],
        "callables": {name: [t.describe() for t in traces] for name, traces in functions.items()},
        "variables_without_values": 0 if metas else len(variable_ops(graph)),
        "op_counts": summary.op_counts,
        "unknown_ops": summary.unknown_ops,
        **({"layers": tg.find_layers(graph, outputs or None)} if args.layers else {}),
        "costs": _costs(graph, outputs or summary.outputs[:1], max(args.depth, 0)),
    }


def _plain_layer(layer: Layer) -> _Json:
    fields = "name kind family config activation inputs parameters flops is_output".split()
    shape = None if layer.shape.rank is None else layer.shape.as_list()
    plain = {name: getattr(layer, name) for name in fields}
    return plain | {"shape": shape, "parent": layer.parent and layer.parent.name}


def _costs(graph: Graph, outputs: list[Tensor], depth: int) -> _Json:
    names = [tensor.name for tensor in outputs]
    costs = costs_by_scope(graph, outputs, depth)
    return {
        "outputs": names,
        "total": reduce(Cost.plus, costs.values(), Cost())._asdict(),
        "scopes": {scope: cost._asdict() for scope, cost in costs.items()},
    }


def _described(tensor: Tensor) -> _Json:
    dims = tensor.shape.dims
    return {
        "name": tensor.name,
        "op": tensor.op.name,
        "index": tensor.value_index,
        "dtype": tensor.dtype.name,
        "shape": dims and [str(dim) if isinstance(dim, SymbolicDim) else dim for dim in dims],
    }


def _described_outputs(outputs: list[Tensor]) -> list[_Json]:
    return [
        _described(output)
        | {
            "inputs": [t.name for t in inputs if t.op.type != "PlaceholderWithDefault"],
            "optional_inputs": [t.name for t in inputs if t.op.type == "PlaceholderWithDefault"],
        }
        for output, inputs in needed_inputs(outputs).items()
    ]


def _needs(output: _Json, most: int | None) -> str:
    names = output["inputs"] + [f"{name} (optional)" for name in output["optional_inputs"]]
    rest = f" and {len(names) - most:,} more" if most and len(names) > most else ""
    return f"needs {', '.join(names[:most]) or 'no input'}{rest}"


def _shape(dims: list[object] | None) -> str:
    return "<unknown>" if dims is None else f"({', '.join(map(str, dims))}{',' * (len(dims) == 1)})"


def _section(title: str, headings: list[str], rows: list[list[object]], most: int | None) -> None:
    if rows:
        say(f"\n{title}")
        say_table(headings, rows[:most])
    if most is not None and len(rows) > most:
        say(f"  and {len(rows) - most:,} more, which --all shows")


def _print(report: _Json, most: int | None) -> None:
    kind = _KINDS[report["kind"]]
    form = " as text" * (report["is_text"] and " " not in kind)
    counts = [counted(report[f"{noun}s"], noun) for noun in ("operation", "function", "parameter")]
    say(f"{kind}{form}: {', '.join(counts)}")
    if report["tags"] or report["other_tags"]:
        others = "".join(
            f"; also --tags {','.join(tags) or repr('')}" for tags in report["other_tags"]
        )
        say(f"Tags: {','.join(report['tags']) or 'none'}{others}")
    for key, signature in report["signatures"].items():
        rows = [
            [side[:-1], name, t["name"], t["op"], t["index"], t["dtype"], _shape(t["shape"])]
            for side in ("inputs", "outputs")
            for name, t in signature[side].items()
        ]
        headings = ["", "key", "tensor", "op", "index", "dtype", "shape"]
        _section(f"Signature {key}", headings, rows, None)
    rows = [
        [f"{name}:{index}" if len(traces) > 1 else name, f"({t['arguments']}) -> {t['results']}"]
        for name, traces in report["callables"].items()
        for index, t in enumerate(traces)
    ]
    _section("Callables, for --function", [], rows, most)
    if not report["signatures"] and not rows:
        for title, side in ("Inputs", "inputs"), ("Likely outputs", "outputs"):
            rows = [[t["name"], t["dtype"], _shape(t["shape"])] for t in report[side]]
            for row, output in zip(rows, report[side]) if side == "outputs" else ():
                row.append(_needs(output, most))
            _section(title, [], rows, most)
    if count := report["variables_without_values"]:
        advice = "Other commands take them from `--checkpoint PREFIX`."
        say(f"\nThe file has {counted(count, 'variable')} and no values. {advice}")
    unknown = set(report["unknown_ops"])
    rows = [[n, op, "unknown op" * (op in unknown)] for op, n in report["op_counts"].items()]
    _section("Operations", [], rows, most)
    _print_costs(report["costs"], most)


def _print_costs(costs: _Json, most: int | None) -> None:
    scopes = [(name or "(top)", cost) for name, cost in costs["scopes"].items()]
    if most is not None and len(scopes) >= most:
        scopes.sort(key=lambda item: (-item[1]["flops"], -item[1]["parameters"]))
    rows = [[name, *cost.values()] for name, cost in [("(all)", costs["total"]), *scopes]]
    title = f"Cost of {', '.join(costs['outputs'][:3])}, with unknown sizes as 1"
    headings = ["scope", "operations", "parameters", "FLOPs", "activation bytes"]
    _section(title, headings, rows if scopes else [], most)
