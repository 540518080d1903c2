"""List a model's signatures, or add, rename and remove them and their keys.

OUT is a SavedModel, and may be IN. Signatures are removed first, then renamed, then added. The
options for keys act on the signature that --add or --signature names.
"""

from __future__ import annotations

import argparse
from collections.abc import Iterable

from tensorgraph.cli import destinations
from tensorgraph.cli.arguments import FILE_HELP, add_model_arguments
from tensorgraph.cli.terminal import note, progress, say, say_table
from tensorgraph.errors import Error
from tensorgraph.graph import Tensor
from tensorgraph.model.model import Model, meant_key
from tensorgraph.model.signature import DEFAULT_SIGNATURE, parts, with_needed_inputs
from tensorgraph.saved_model.loader import load_model
from tensorgraph.saved_model.writer import save_model

EXAMPLE = """
tensorgraph signature model
tensorgraph signature model out --add embed --input image=x --output vector=pool/Mean
tensorgraph signature model out --rename predict=serving_default --remove train
tensorgraph signature model out --rename-output output_0=scores --remove-output logits
"""

_EDITS = {
    "--rename": ("OLD=NEW", "give a signature another key"),
    "--remove": ("KEY", "remove a signature"),
    "--input": ("[KEY=]TENSOR", "add or replace an input (for --add, default: the placeholders)"),
    "--output": ("[KEY=]TENSOR", "add or replace an output"),
    "--rename-input": ("OLD=NEW", "give an input another key"),
    "--rename-output": ("OLD=NEW", "give an output another key"),
    "--remove-input": ("KEY", "remove an input"),
    "--remove-output": ("KEY", "remove an output"),
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("source", metavar="IN", help=FILE_HELP)
    parser.add_argument("target", metavar="OUT", nargs="?", help="the SavedModel to write")
    which = parser.add_mutually_exclusive_group()
    which.add_argument("--add", metavar="KEY", action="append", help="add or replace a signature")
    which.add_argument(
        "--signature", metavar="KEY", help=f"whose keys to edit (default: {DEFAULT_SIGNATURE})"
    )
    for option, (metavar, help) in _EDITS.items():
        parser.add_argument(option, metavar=metavar, action="append", default=[], help=help)
    add_model_arguments(parser)


def run(args: argparse.Namespace) -> None:
    has_edits = args.add or any(getattr(args, each[2:].replace("-", "_")) for each in _EDITS)
    if has_edits and args.target is None:
        raise Error("Name the folder to write, as OUT. It may be the model's own.")
    if args.add and len(args.add) > 1:
        raise Error("Add one signature at a time.")
    if has_edits:
        destinations.target_format(args.target, destinations.SAVED_MODEL)
    with progress(f"Reading {args.source}"):
        model = load_model(args.source, args.tags, args.checkpoint)
    if has_edits:
        _edit(model, args)
        save_model(model, args.target)
    _show(model)
    if args.target and not has_edits:
        note(f"note: {args.target} is not written, as no edit was given.")


def _edit(model: Model, args: argparse.Namespace) -> None:
    for key in args.remove:
        model.remove_signature(key)
    for old, new in _renames(args.rename).items():
        model.rename_signature(old, new)
    inputs, outputs = _tensors(args.input), _tensors(args.output)
    key = args.add[0] if args.add else meant_key(model, args.signature or DEFAULT_SIGNATURE)
    if args.add:
        model.add_signature(key, inputs, outputs)
        signature = model.signatures[key]
        needed = with_needed_inputs(signature).inputs
        model.signatures[key] = signature._replace(inputs=needed | signature.inputs)
    renames = _renames(args.rename_input), _renames(args.rename_output)
    if inputs or outputs or any(renames) or args.remove_input or args.remove_output:
        model.edit_signature(
            key,
            inputs=None if args.add else inputs,
            outputs=None if args.add else outputs,
            rename_inputs=renames[0],
            rename_outputs=renames[1],
            remove_inputs=args.remove_input,
            remove_outputs=args.remove_output,
        )


def _renames(arguments: Iterable[str]) -> dict[str, str]:
    pairs = [argument.partition("=") for argument in arguments]
    for pair in pairs:
        if not all(pair):
            raise Error(f"Write a rename as OLD=NEW, not {''.join(pair)!r}.")
    return {old: new for old, _, new in pairs}


def _tensors(arguments: Iterable[str]) -> dict[str, str]:
    pairs = (argument.rpartition("=") for argument in arguments)
    return {key or tensor.removesuffix(":0"): tensor for key, _, tensor in pairs}


def _show(model: Model) -> None:
    if not model.signatures:
        say("The model has no signatures. Add one with --add KEY --output TENSOR.")
    for name, signature in model.signatures.items():
        say(name)
        rows = [
            [side, key, part.name]
            + ([part.dtype.name, str(part.shape)] if isinstance(part, Tensor) else ["", ""])
            for side, entries in (("input", signature.inputs), ("output", signature.outputs))
            for key, entry in entries.items()
            for part in parts(entry)
        ]
        say_table(["", "Key", "Tensor", "Dtype", "Shape"], rows)
