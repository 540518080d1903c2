"""Turn a model's variables into constants, and keep just what one signature needs.

Outputs are named after the signature's keys. A model with no signature needs --output.
"""

from __future__ import annotations

import argparse
from pathlib import Path

from tensorgraph.cli import surgery
from tensorgraph.cli.arguments import SHAPE_HELP, add_model_arguments, parse_inputs
from tensorgraph.cli.destinations import protect_model, target_format
from tensorgraph.cli.terminal import counted, note, progress
from tensorgraph.errors import Error
from tensorgraph.formats.api import save
from tensorgraph.formats.source import STANDARD_STREAM
from tensorgraph.formats.table import WRITABLE
from tensorgraph.graph import Tensor
from tensorgraph.model.signature import DEFAULT_SIGNATURE, parts
from tensorgraph.saved_model.folders import check_target
from tensorgraph.saved_model.loader import model_of, read_model_source
from tensorgraph.saved_model.writer import save_model
from tensorgraph.transforms.freeze import freeze

EXAMPLE = """
tensorgraph freeze saved_model_folder frozen.pb
tensorgraph freeze model.ckpt-900.meta frozen.pb --output logits
tensorgraph freeze graph.pbtxt frozen.pb --checkpoint run/ --output logits
"""

_SAVED_MODEL = "savedmodel"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="IN", help="a model's folder, a .meta file, or a graph")
    parser.add_argument("target", metavar="OUT", help="the file to write, or - for stdout")
    parser.add_argument(
        "--signature", default=DEFAULT_SIGNATURE, metavar="KEY", help="(default: %(default)s)"
    )
    parser.add_argument(
        "--output", action="append", metavar="NAME", help="a tensor, or a key of the signature"
    )
    parser.add_argument(
        "--input",
        action="append",
        metavar="NAME[=SHAPE]",
        help=f"a tensor to feed, perhaps with a new shape, {SHAPE_HELP}",
    )
    surgery.add_value_arguments(parser)
    add_model_arguments(parser)
    parser.add_argument("--keep-devices", action="store_true", help="keep the nodes' placements")
    parser.add_argument(
        "--to",
        metavar="FORMAT",
        help=f"{', '.join(WRITABLE)}, or {_SAVED_MODEL} (default: by the suffix of OUT)",
    )


def run(args: argparse.Namespace) -> None:
    format = args.to if args.to == _SAVED_MODEL else target_format(args.target, args.to)
    if format == _SAVED_MODEL and args.target == STANDARD_STREAM:
        raise Error("A SavedModel is a folder, and cannot go to standard output. Name a folder.")
    if format == _SAVED_MODEL:
        check_target(Path(args.target))
    with progress(f"Freezing {args.model}"):
        source = read_model_source(args.model)
        protect_model(source, args.target)
        model = model_of(source, args.tags, args.checkpoint)
        options = {"inputs": parse_inputs(args.input), "keep_devices": args.keep_devices}
        values = surgery.given_values(args) or None
        frozen = freeze(model, args.signature, args.output, values=values, **options)
    if format == _SAVED_MODEL:
        save_model(frozen, args.target)
    else:
        save(frozen.graph, args.target, format)
    for signature in frozen.signatures.values():
        for side, entries in (("input ", signature.inputs), ("output", signature.outputs)):
            for part in (part for entry in entries.values() for part in parts(entry)):
                details = f"  {part.dtype} {part.shape}" if isinstance(part, Tensor) else ""
                note(f"{side} {part.name}{details}")
    note(f"Frozen: {counted(len(frozen.graph), 'operation')}.")
