"""Mend the faults that have one safe cure, and report each change.

Those are ref ops on constants, dangling colocations, invalid names, stale stored shapes, misplaced
control inputs, and missing attrs that the inputs settle.
"""

from __future__ import annotations

import argparse

from tensorgraph.analysis.check.checker import check
from tensorgraph.cli.arguments import FILE_HELP
from tensorgraph.cli.destinations import protect_model, target_format
from tensorgraph.cli.terminal import counted, note, progress
from tensorgraph.formats.api import save
from tensorgraph.saved_model.loader import read_model_source
from tensorgraph.transforms import repair

EXAMPLE = "tensorgraph repair frozen.pb mended.pb"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("input", metavar="IN", help=FILE_HELP)
    parser.add_argument("output", metavar="OUT", help="the file to write, or - for stdout")
    parser.add_argument("--to", metavar="FORMAT", help="the format (default: by the suffix of OUT)")


def run(args: argparse.Namespace) -> None:
    format = target_format(args.output, args.to)
    changes: list[str] = []
    with progress(f"Repairing {args.input}"):
        source = read_model_source(args.input)
        protect_model(source, args.output)
        graph = repair(source.graph(), report=changes.append)
        left = check(graph).faults
    save(graph, args.output, format)
    for change in changes:
        note(change)
    if source.meta_graphs():
        note("note: Only the graph was written, without the model's signatures and values.")
    rest = f" Still {counted(len(left), 'fault')}: see `tensorgraph check`." * bool(left)
    note(f"{counted(len(changes), 'change')}.{rest}")
