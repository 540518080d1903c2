"""Make a graph smaller and quicker for inference, and report what changed.

It extracts the outputs, inlines calls, resolves constant branches, folds constants and batch norms,
and removes identities and duplicates. A model with variables is frozen first.
"""

from __future__ import annotations

import argparse

from tensorgraph import transforms
from tensorgraph.cli import surgery
from tensorgraph.cli.arguments import FEED_HELP, parse_feeds
from tensorgraph.cli.terminal import note, progress
from tensorgraph.errors import Error
from tensorgraph.graph.lookup import find_ops
from tensorgraph.runtime.library import library_info

EXAMPLE = """
tensorgraph optimize frozen.pb small.pb --output logits --verify
tensorgraph optimize frozen.pb small.pb --value is_training=false --input x=1,224,224,3
"""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    surgery.add_common_arguments(parser)
    surgery.add_value_arguments(parser)
    parser.add_argument(
        "--remove-dropout", action="store_true", help="also remove dropout that is still active"
    )
    parser.add_argument(
        "--verify",
        action="store_true",
        help="run the graph before and after, and write nothing if the results differ",
    )
    parser.add_argument(
        "--feed",
        action="append",
        metavar="NAME=VALUE",
        help=f"for --verify, {FEED_HELP} (default: generated)",
    )
    parser.add_argument(
        "--tolerance",
        type=float,
        default=1e-3,
        help="for --verify, as a share of an output's largest value (default: %(default)s)",
    )


def run(args: argparse.Namespace) -> None:
    feeds = parse_feeds(args.feed)
    if feeds and not args.verify:
        raise Error("`--feed` gives the inputs for `--verify`. To bind an input, use `--value`.")
    if args.verify:
        library_info()  # Without the library, fail before the work.
    model, inputs, values = surgery.prepare(args, freezes=True)
    nodes = [op.name for op in find_ops(model.graph, list(values))]
    before, lines = surgery.extracted(model, inputs, args), list[str]()
    with progress("Optimizing"):
        # What the outputs do not need is gone by now, and is no mistake.
        if values := {n: value for n, value in zip(nodes, values.values()) if n in before.graph}:
            before = transforms.implant_constants(before, values)
        if args.verify and (advice := surgery.lacking_values(before.graph)):
            raise Error(f"Cannot verify. {advice}")
        if args.remove_dropout:
            before = transforms.remove_dropout(before, report=lines.append)
        after = transforms.optimize_for_inference(before, report=lines.append)
    for line in lines:
        note(line)
    if args.verify:
        try:
            with progress("Verifying"):
                largest = transforms.verify(before, after, None, feeds, tolerance=args.tolerance)
        except Error as error:
            raise Error(f"{str(error).rstrip('.')}. Nothing was written.") from None
        note(f"Verified: outputs differ by at most {largest:.2g} of their largest value.")
    surgery.write_result(after, args)
