"""Fix the faults that have one safe cure, and report each change.

Those are ref ops on constants, dangling colocations, invalid names, stale stored shapes, misplaced
control inputs, missing attrs that the inputs imply, and a saver that restores only copies of a
Keras 3 model's variables.
"""

from __future__ import annotations

import argparse

from tensorgraph.analysis.check.checker import check
from tensorgraph.cli import destinations
from tensorgraph.cli.arguments import FILE_HELP, add_tags_argument
from tensorgraph.cli.surgery import whole_model
from tensorgraph.cli.terminal import counted, note, progress
from tensorgraph.model.model import Model
from tensorgraph.saved_model.loader import read_model_source, select
from tensorgraph.transforms import repair

EXAMPLE = """
tensorgraph repair frozen.pb fixed.pb
tensorgraph repair saved_model_folder fixed_folder --to savedmodel
"""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("input", metavar="IN", help=FILE_HELP)
    destinations.add_arguments(parser)
    add_tags_argument(parser)


def run(args: argparse.Namespace) -> None:
    is_whole = destinations.target_format(args.target, args.to) == destinations.SAVED_MODEL
    changes: list[str] = []
    with progress(f"Repairing {args.input}"):
        source = read_model_source(args.input)
        if not is_whole:
            destinations.protect_model(source, args.target)
        model = repair(
            whole_model(source, args.tags) if is_whole else Model(select(source, args.tags).graph),
            report=changes.append,
        )
        left = check(model.graph).faults
    destinations.write(model, args)
    for change in changes:
        note(change)
    if source.meta_graphs() and not is_whole:
        note(
            "note: Only the graph was written, without the model's signatures and values. "
            "To keep those, use `--to savedmodel`."
        )
    rest = f" Still {counted(len(left), 'fault')}: see `tensorgraph check`." * bool(left)
    note(f"{counted(len(changes), 'change')}.{rest}")
