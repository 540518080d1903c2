"""Turn a model's variables into constants, and keep just what one signature needs.

Outputs are named after the signature's keys. A model with no signature needs --output.
"""

from __future__ import annotations

import argparse

from tensorgraph.cli import destinations, surgery
from tensorgraph.cli.arguments import parse_inputs
from tensorgraph.cli.terminal import counted, note, progress
from tensorgraph.graph import Tensor
from tensorgraph.model.signature import DEFAULT_SIGNATURE, parts
from tensorgraph.transforms.freeze import freeze

EXAMPLE = """
tensorgraph freeze saved_model_folder frozen.pb
tensorgraph freeze model.ckpt-900.meta frozen.pb --output logits
tensorgraph freeze graph.pbtxt frozen.pb --checkpoint run/ --output logits
"""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    surgery.add_common_arguments(parser)
    surgery.add_value_arguments(parser)
    parser.add_argument("--keep-devices", action="store_true", help="keep the nodes' placements")
    parser.add_argument(
        "--expose-state",
        action="store_true",
        help="make each written variable v the input v and the output v_next",
    )


def run(args: argparse.Namespace) -> None:
    model, key = surgery.read_model(args), args.signature or DEFAULT_SIGNATURE
    inputs, values = parse_inputs(args.input), surgery.given_values(args)
    with progress("Freezing"):
        frozen = freeze(
            model,
            key,
            args.output,
            inputs=inputs,
            values=values,
            keep_devices=args.keep_devices,
            expose_state=args.expose_state,
            short_names=args.short_names,
        )
    destinations.write(frozen, args)
    for signature in frozen.signatures.values():
        for side, entries in (("input ", signature.inputs), ("output", signature.outputs)):
            for part in (part for entry in entries.values() for part in parts(entry)):
                details = f"  {part.dtype} {part.shape}" if isinstance(part, Tensor) else ""
                note(f"{side} {part.name}{details}")
    surgery.note_surprises(frozen)
    note(f"Frozen: {counted(len(frozen.graph), 'operation')}.")
