"""Export a model's variables, a checkpoint's tensors or a graph's constants to an .npz file."""

from __future__ import annotations

import argparse
import os

from tensorgraph.cli.arguments import add_model_arguments
from tensorgraph.cli.surgery import count_unset
from tensorgraph.cli.terminal import counted, note, progress
from tensorgraph.errors import Error
from tensorgraph.graph import Graph
from tensorgraph.model.model import Model
from tensorgraph.saved_model.checkpoint import Checkpoint, read_checkpoint
from tensorgraph.saved_model.checkpoint.state_file import STATE_FILE, has_checkpoint
from tensorgraph.saved_model.loader import load_model, read_model_source, select
from tensorgraph.saved_model.npz import export_weights

EXAMPLE = """
tensorgraph weights saved_model_folder weights.npz
tensorgraph weights run/model.ckpt-900 weights.npz
tensorgraph weights frozen.pb weights.npz
"""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("input", metavar="IN", help="a model, a graph, or a checkpoint's prefix")
    parser.add_argument("output", metavar="OUT", help="the .npz file to write")
    parser.add_argument(
        "--constants", action="store_true", help="take the constants, even if there are variables"
    )
    add_model_arguments(parser)


def run(args: argparse.Namespace) -> None:
    if not args.output.lower().endswith(".npz"):
        raise Error(f"Weights are written as .npz, so name a file such as {args.output}.npz.")
    with progress(f"Exporting the weights of {args.input}"):
        names = export_weights(_source(args), args.output)
    note(f"Wrote {counted(len(names), 'array')} to {args.output}.")


def _source(args: argparse.Namespace) -> Graph | Model | Checkpoint:
    if args.constants:
        return select(read_model_source(args.input), args.tags, args.function).graph
    is_run = os.path.isfile(os.path.join(args.input, STATE_FILE))
    if is_run or has_checkpoint(args.input) or args.input.endswith((".index", ".ckpt")):
        return read_checkpoint(args.checkpoint or args.input)
    model = load_model(args.input, args.tags, args.checkpoint, args.function)
    if count_unset(model):
        raise Error("The variables have no values. Give --checkpoint, or take the --constants.")
    return model
