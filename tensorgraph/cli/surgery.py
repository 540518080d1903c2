"""What the commands that transform a graph share: their arguments, reading and writing."""

from __future__ import annotations

import argparse
import shlex
from collections.abc import Mapping
from typing import TypeAlias, TypeVar

from numpy.typing import ArrayLike

from tensorgraph.analysis.endpoints import main_outputs
from tensorgraph.analysis.lineage import PIPELINE_READS, needed_inputs
from tensorgraph.cli import destinations
from tensorgraph.cli.arguments import (
    FEED_HELP,
    FILE_HELP,
    SHAPE_HELP,
    add_model_arguments,
    parse_feeds,
    parse_inputs,
    read_arrays,
    require_entry_point,
)
from tensorgraph.cli.terminal import counted, note, progress
from tensorgraph.errors import Error, listed
from tensorgraph.formats.source import Source
from tensorgraph.graph import Graph, Operation, Tensor
from tensorgraph.graph.lookup import find_op, has_name
from tensorgraph.graph.op_types import PLACEHOLDERS
from tensorgraph.graph.traversal import all_operations, ancestors
from tensorgraph.graph.variables import variable_ops
from tensorgraph.model.model import Model, meant_key, signature_of
from tensorgraph.model.provenance import Provenance
from tensorgraph.model.roots import narrow
from tensorgraph.model.signature import DEFAULT_SIGNATURE, all_parts
from tensorgraph.saved_model.loader import model_of, read_model_source
from tensorgraph.transforms import extract, set_input_shapes
from tensorgraph.transforms.freeze import freeze
from tensorgraph.transforms.freeze.signatures import chosen_signature
from tensorgraph.transforms.names import with_short_names
from tensorgraph.transforms.subgraph import given_shapes
from tensorgraph.transforms.user_names import find_names, resolve_names
from tensorgraph.values.tensor_shape import TensorShape

_Value = TypeVar("_Value")
Shapes: TypeAlias = dict[str, TensorShape | None]


def add_common_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("source", metavar="IN", help=FILE_HELP)
    destinations.add_arguments(parser)
    parser.add_argument(
        "--output",
        action="append",
        metavar="NAME",
        help="a tensor, an op or a signature's key (default: the signature's outputs)",
    )
    parser.add_argument(
        "--input",
        action="append",
        metavar="NAME[=SHAPE]",
        help=f"a tensor to feed, perhaps with a new shape, {SHAPE_HELP}",
    )
    parser.add_argument("--signature", metavar="KEY", help=f"(default: {DEFAULT_SIGNATURE})")
    parser.add_argument(
        "--short-names",
        action="store_true",
        help="drop the StatefulPartitionedCall/ scopes of inlined calls from the names",
    )
    add_model_arguments(parser)


def add_value_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--value",
        action="append",
        metavar="NAME=VALUE",
        help=f"{FEED_HELP}, to keep in the graph as a constant",
    )
    parser.add_argument("--values", metavar="FILE.npz", help="many such values, by node name")


def given_values(args: argparse.Namespace) -> dict[str, ArrayLike]:
    """What `--values` and `--value` give."""
    arrays = read_arrays(args.values) if args.values else {}
    if not isinstance(arrays, dict):
        raise Error(f"{args.values} has one array and no names. Use `--value NAME={args.values}`.")
    return arrays | parse_feeds(args.value)


def read_model(args: argparse.Namespace, *, may_replace: bool = False) -> Model:
    """The model in IN, once OUT is known to be a place for the result."""
    destinations.target_format(args.target, args.to)
    with progress(f"Reading {args.source}"):
        source = read_model_source(args.source)
        if not may_replace:
            destinations.protect_model(source, args.target)
        model = model_of(source, args.tags, args.checkpoint, args.function)
    if not (args.output or may_replace):
        require_entry_point(model)
    return model


def prepare(
    args: argparse.Namespace, *, needs_outputs: bool = True, freezes: bool = False
) -> tuple[Model, Shapes, dict[str, ArrayLike]]:
    """IN as a model whose signatures say what to keep; and by node, the inputs and the values.

    A graph's file has no place for state. So for one, a model is frozen, for one signature.
    """
    inputs, values = parse_inputs(args.input), given_values(args) if "value" in args else {}
    keeps_state = args.to == destinations.SAVED_MODEL and not freezes
    model = read_model(
        args,
        may_replace=keeps_state and not (args.output or args.signature or args.function or inputs),
    )
    has_state = bool(model.variables or model.assets or model.saved_tables)
    needs_outputs = needs_outputs or has_state or keeps_state or bool(args.output)
    outputs = args.output or (guessed_outputs(model) if needs_outputs else None)
    key = meant_key(model, args.signature or DEFAULT_SIGNATURE)
    if args.signature or (key in model.signatures and not keeps_state):
        model.signatures = {key: signature_of(model, key)}
    inputs, values = _by_node(model, inputs), _by_node(model, values)
    if keeps_state:
        narrow(model, outputs and resolve_names(model, outputs, "outputs", key), ())
    elif has_state:
        # A flag may rule out a branch that writes variables, which could not be frozen.
        flags = {name: values.pop(name) for name in list(values) if _is_flag(model.graph, name)}
        inputs = {name: shape for name, shape in inputs.items() if name not in flags}
        state = counted(len(model.variables), "variable") if model.variables else "assets or tables"
        with progress("Freezing"):
            model = freeze(
                model, key, outputs, inputs=list(inputs), values=flags, keep_devices=True
            )
        note(f"Frozen first, as the model has {state}.")
    else:
        chosen = {}
        if needs_outputs:
            _, chosen[key], is_cut = chosen_signature(model, key, outputs)
            fed = () if is_cut else all_parts(chosen[key].inputs)
            inputs = {t.name: None for t in fed if t.op.type not in PLACEHOLDERS} | inputs
        for name in model.graph.get_all_collection_keys():
            model.graph.get_collection_ref(name).clear()
        model = Model(model.graph, signatures=chosen, initializers=model.initializers)
    model.provenance = model.provenance or Provenance.of(model.graph)
    for key, signature in model.signatures.items() if not outputs else ():
        names = listed(part.name for part in all_parts(signature.outputs))
        note(f"Outputs, from the signature {key!r}: {names}.")
    return model, inputs, values


def guessed_outputs(model: Model) -> list[str] | None:
    """The likeliest outputs, unless the model has signatures."""
    if model.signatures:
        return None
    outputs = [tensor.name for tensor in main_outputs(model.graph)]
    if not outputs:
        raise Error("The graph has no likely outputs. Name some with `extract --output`.")
    note(f"Outputs, as guessed: {listed(outputs)}. Name others with `--output`.")
    return outputs


def whole_model(source: Source, tags: str | None = None) -> Model:
    """The model in a file, with a signature for its likeliest outputs if it has none."""
    model = model_of(source, tags)
    narrow(model, guessed_outputs(model), ())
    return model


def _by_node(model: Model, given: Mapping[str, _Value]) -> dict[str, _Value]:
    return {n: value for key, value in given.items() for n in find_names(model, key, "inputs")}


def _is_flag(graph: Graph, name: str) -> bool:
    op = find_op(graph, name) if has_name(graph, name) else None
    return op is not None and op.type in PLACEHOLDERS and op.output().dtype.is_bool


def kept_outputs(model: Model, args: argparse.Namespace) -> list[Tensor | Operation] | None:
    """The `outputs` for a transform. None keeps all of a model, or every end of a graph."""
    if args.to == destinations.SAVED_MODEL and not (args.output or args.signature):
        return None
    return [part for each in model.signatures.values() for part in all_parts(each.outputs)] or None


def extracted(model: Model, inputs: Shapes, args: argparse.Namespace) -> Model:
    """Just what the outputs need, from the inputs in their new shapes."""
    model = extract(model, kept_outputs(model, args), list(inputs))
    shapes = given_shapes(inputs)
    return set_input_shapes(model, shapes, report=note) if shapes else model


def count_unset(model: Model) -> int:
    """In a model with no values, the variables that no initializer sets, as it does an asset's."""
    if model.variables:
        return 0
    # The init op leaves out an asset's variable that nothing reads.
    setters = [*model.initializers, *(op for path in model.assets for op in path.consumers())]
    initialized = ancestors(setters)
    return sum(op not in initialized for op in variable_ops(model.graph))


def lacking_values(model: Model) -> str:
    """What to do about the variables that have no values, if there are any."""
    if count := count_unset(model):
        advice = "To make constants of them, give `--checkpoint PREFIX`."
        return f"The graph has {counted(count, 'variable')} and no values. {advice}"
    return ""


def note_surprises(model: Model) -> None:
    """Say what would keep a result from being used for inference."""
    entries = (part for each in model.signatures.values() for part in all_parts(each.outputs))
    needs = needed_inputs(part for part in entries if isinstance(part, Tensor))
    if constant := [output.name for output, inputs in needs.items() if not inputs]:
        note(
            f"note: No input is needed for {listed(constant)}. If that is not meant, "
            "`tensorgraph inspect` lists the likely outputs."
        )
    read = dict.fromkeys(t for ts in needs.values() for t in ts if t.op.type in PIPELINE_READS)
    if read:
        flags = " ".join(f"--input {shlex.quote(tensor.name)}" for tensor in read)
        note(f"note: The outputs still read an iterator or a queue. To feed them, add `{flags}`.")
    if advice := lacking_values(model):
        note(f"note: {advice}")


def write_result(model: Model, args: argparse.Namespace) -> None:
    """Write OUT."""
    model = with_short_names(model) if args.short_names else model
    if args.to == destinations.SAVED_MODEL and (count := count_unset(model)):
        advice = "A SavedModel needs them: give `--checkpoint PREFIX`."
        raise Error(f"The graph has {counted(count, 'variable')} and no values. {advice}")
    destinations.write(model, args)
    note_surprises(model)
    note(f"Wrote {counted(sum(1 for _ in all_operations(model.graph)), 'operation')}.")
