"""List every fault of a graph, each with its node and its cure.

The exit status is 1 if there is a fault. Notes, such as on ops that touch files, do not count.
"""

from __future__ import annotations

import argparse
import json
from collections import Counter

from tensorgraph.analysis.check.checker import check
from tensorgraph.cli.arguments import FILE_HELP, add_tags_argument, add_target_arguments
from tensorgraph.cli.terminal import counted, progress, say
from tensorgraph.model.model import Model
from tensorgraph.saved_model.loader import Selection, read_model_source, select
from tensorgraph.saved_model.meta_graph_reader import read_signatures

EXAMPLE = """
tensorgraph check model.pb
tensorgraph check model.pb --for tflite
tensorgraph check model.pb --against /opt/tensorflow-2.4/lib/libtensorflow.so
"""

_MOST_NOTES_OF_A_KIND = 5


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help=FILE_HELP)
    add_target_arguments(parser, "also tell what is refused by")
    add_tags_argument(parser)
    parser.add_argument("--json", action="store_true", help="print the findings as JSON")


def run(args: argparse.Namespace) -> int:
    with progress(f"Checking {args.file}"):
        chosen = select(read_model_source(args.file), args.tags)
        subject = chosen.graph if args.consumer is None else _with_signatures(chosen)
        findings = check(subject, against=args.against, target=args.consumer)
    if args.json:
        say(json.dumps([finding._asdict() for finding in findings], indent=2))
        return int(bool(findings))
    notes: Counter[str] = Counter()
    for finding in findings:
        notes[finding.kind] += finding.is_note
        if notes[finding.kind] <= _MOST_NOTES_OF_A_KIND:
            say(str(finding))
    for kind, count in notes.items():
        if count > _MOST_NOTES_OF_A_KIND:
            say(f"note [{kind}] and {count - _MOST_NOTES_OF_A_KIND} more, which --json lists.")
    say(f"{counted(len(findings.faults), 'fault')}, {counted(len(findings.notes), 'note')}.")
    return int(bool(findings))


def _with_signatures(chosen: Selection) -> Model:
    """They tell what a converter is given. No checkpoint is read."""
    model = Model(chosen.graph, initializers=())
    model.signatures = read_signatures(chosen.graph, chosen.meta) if chosen.meta else {}
    return model
