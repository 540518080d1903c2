"""What the commands that transform a graph share: their arguments, reading and writing."""

from __future__ import annotations

import argparse
from typing import Any, NamedTuple

from tensorgraph.analysis.summary import summarize
from tensorgraph.cli.arguments import (
    FEED_HELP,
    FILE_HELP,
    SHAPE_HELP,
    add_model_arguments,
    parse_feeds,
    parse_inputs,
    read_arrays,
)
from tensorgraph.cli.destinations import protect_model, target_format
from tensorgraph.cli.terminal import counted, note, progress
from tensorgraph.errors import Error, listed
from tensorgraph.formats.api import save
from tensorgraph.formats.table import WRITABLE
from tensorgraph.graph import Graph
from tensorgraph.graph.op_types import PLACEHOLDERS
from tensorgraph.graph.serde.node_def import split_index
from tensorgraph.graph.traversal import all_operations
from tensorgraph.graph.variables import variable_ops
from tensorgraph.model.model import Model
from tensorgraph.model.signature import DEFAULT_SIGNATURE
from tensorgraph.saved_model.loader import model_of, read_model_source
from tensorgraph.transforms import extract, set_input_shapes
from tensorgraph.transforms.freeze import freeze
from tensorgraph.transforms.freeze.signatures import chosen_signature, input_names, leaves
from tensorgraph.transforms.subgraph import given_shapes
from tensorgraph.values.tensor_shape import TensorShape


class Subject(NamedTuple):
    """A graph, and the names that must go on working in it."""

    graph: Graph
    outputs: list[str]
    initializers: list[str]
    inputs: dict[str, TensorShape | None]
    # The names that the signature's input keys stand for.
    keys: dict[str, str]
    # Those of `--value` and `--values` that are still to be implanted.
    values: dict[str, Any]

    def by_name(self, given: dict[str, Any]) -> dict[str, Any]:
        """With a tensor's name in place of each key of the signature."""
        return {self.keys.get(name, name): value for name, value in given.items()}

    @property
    def kept(self) -> list[str]:
        return [*self.outputs, *self.initializers]


def add_common_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("source", metavar="IN", help=FILE_HELP)
    parser.add_argument("target", metavar="OUT", help="the file to write, or - for stdout")
    parser.add_argument(
        "--output",
        action="append",
        metavar="NAME",
        help="a tensor or op to keep (default: the signature's, or the likeliest outputs)",
    )
    parser.add_argument(
        "--input",
        action="append",
        metavar="NAME[=SHAPE]",
        help=f"a tensor to feed, perhaps with a new shape, {SHAPE_HELP}",
    )
    parser.add_argument(
        "--signature", default=DEFAULT_SIGNATURE, metavar="KEY", help="(default: %(default)s)"
    )
    add_model_arguments(parser)
    parser.add_argument(
        "--to", metavar="FORMAT", help=f"{', '.join(WRITABLE)} (default: by the suffix of OUT)"
    )


def add_value_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--value",
        action="append",
        metavar="NAME=VALUE",
        help=f"{FEED_HELP}, to keep in the graph as a constant",
    )
    parser.add_argument("--values", metavar="FILE.npz", help="many such values, by node name")


def given_values(args: argparse.Namespace) -> dict[str, Any]:
    """What `--values` and `--value` give."""
    arrays = read_arrays(args.values) if args.values else {}
    if not isinstance(arrays, dict):
        raise Error(f"{args.values} has one array and no names. Use `--value NAME={args.values}`.")
    return arrays | parse_feeds(args.value)


def read_subject(args: argparse.Namespace, *, needs_outputs: bool = True) -> Subject:
    """Read IN. A model with values is frozen, as a graph's file has no other place for them."""
    target_format(args.target, args.to)
    inputs, values = parse_inputs(args.input), given_values(args) if "value" in args else {}
    with progress(f"Reading {args.source}"):
        source = read_model_source(args.source)
        model = model_of(source, args.tags, args.checkpoint)
    protect_model(source, args.target)
    subject = Subject(model.graph, [], [], {}, input_names(model, args.signature), {})
    subject = subject._replace(inputs=subject.by_name(inputs), values=subject.by_name(values))
    if needs_outputs or args.output or model.variables or model.assets:
        return _with_outputs(subject, model, args)
    return subject


def _with_outputs(subject: Subject, model: Model, args: argparse.Namespace) -> Subject:
    outputs, inputs, values = args.output, subject.inputs, subject.values
    if not outputs and not model.signatures:
        outputs = [tensor.name for tensor in summarize(model.graph).outputs]
        if not outputs:
            raise Error("The graph has no likely outputs. Name some with `--output`.")
        note(f"Outputs, as guessed: {listed(outputs)}. Name others with `--output`.")
    key, signature = chosen_signature(model, args.signature, outputs)
    if model.variables or model.assets:
        # A flag may rule out a branch that writes variables, which could not be frozen.
        flags = {n: v for n, v in values.items() if _is_flag(model.graph, n)}
        values = {n: v for n, v in values.items() if n not in flags}
        inputs = {n: shape for n, shape in inputs.items() if n not in flags}
        with progress("Freezing"):
            count = len(model.variables)
            options: dict[str, Any] = {"values": flags or None, "keep_devices": True}
            model = freeze(model, key, outputs, inputs=list(inputs), **options)
        note(f"Frozen first, as the model has {counted(count, 'variable') if count else 'assets'}.")
        signature = model.signatures[key]
    names = [part.name for part in leaves(signature.outputs)]
    if not outputs:
        note(f"Outputs, from the signature {key!r}: {listed(names)}.")
    fed = [t.name for t in leaves(signature.inputs) if t.op.type not in PLACEHOLDERS]
    initializers = [op.name for op in model.initializers]
    inputs = dict.fromkeys(fed) | inputs
    return Subject(model.graph, names, initializers, inputs, subject.keys, values)


def _is_flag(graph: Graph, name: str) -> bool:
    node = split_index(name)[0]
    return node in graph and graph[node].type in PLACEHOLDERS and graph[node].output().dtype.is_bool


def extracted(subject: Subject) -> Graph:
    """Just what the outputs need, from the inputs in their new shapes."""
    graph = extract(subject.graph, subject.kept, list(subject.inputs))
    return reshaped(graph, subject.inputs)


def reshaped(graph: Graph, inputs: dict[str, TensorShape | None]) -> Graph:
    """With the shapes that `--input` gives."""
    shapes = given_shapes(inputs)
    return set_input_shapes(graph, shapes, report=note) if shapes else graph


def lacking_values(graph: Graph) -> str:
    """What to do about the variables that are left, if there are any."""
    count = len(variable_ops(graph))
    if not count:
        return ""
    return (
        f"The graph has {counted(count, 'variable')} and no values. To make constants of them, "
        "give `--checkpoint PREFIX`."
    )


def write_result(graph: Graph, args: argparse.Namespace) -> None:
    """Write OUT."""
    save(graph, args.target, args.to)
    if advice := lacking_values(graph):
        note(f"note: {advice}")
    note(f"Wrote {counted(sum(1 for _ in all_operations(graph)), 'operation')}.")
