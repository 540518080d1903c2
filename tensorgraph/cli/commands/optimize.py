"""Make a graph smaller and quicker for inference, and report what changed.

It extracts the outputs, inlines calls, resolves constant branches, folds constants and batch norms,
and removes identities and duplicates. A model with variables is frozen first.
"""

from __future__ import annotations

import argparse
from collections.abc import Mapping

from numpy.typing import ArrayLike

from tensorgraph import transforms
from tensorgraph.cli import surgery
from tensorgraph.cli.arguments import FEED_HELP, add_target_arguments, parse_feeds
from tensorgraph.cli.terminal import note, progress
from tensorgraph.errors import Error
from tensorgraph.graph import FeedDict
from tensorgraph.graph.lookup import find_op, find_ops
from tensorgraph.model.model import Model
from tensorgraph.rewrite.pass_manager import Report
from tensorgraph.runtime.library import library_info
from tensorgraph.transforms.paired_runs import IncompatibleInputsError, TensorDifference
from tensorgraph.transforms.targets.table import find_target
from tensorgraph.transforms.verification import caveats, verified_outputs

EXAMPLE = """
tensorgraph optimize frozen.pb small.pb --output logits --verify
tensorgraph optimize saved_model_folder model.pb --input x=1,224,224,3 --for tflite
tensorgraph optimize frozen.pb small.pb --value is_training=false --input x=1,224,224,3
"""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    surgery.add_common_arguments(parser)
    surgery.add_value_arguments(parser)
    add_target_arguments(parser, "rewrite what is refused by")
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
    if args.consumer is not None:
        find_target(args.consumer)
    if args.verify:
        library_info()  # Without the library, fail before the work.
    model, inputs, values = surgery.prepare(args, freezes=True)
    values = {op.name: v for op, v in zip(find_ops(model.graph, list(values)), values.values())}
    before, lines = surgery.extracted(model, inputs, args), list[str]()
    with progress("Optimizing"):
        before = _with_requested_changes(before, values, args, lines.append)
        if args.verify and (advice := surgery.lacking_values(before)):
            raise Error(f"Cannot verify. {advice}")
        after = transforms.optimize_for_inference(
            before, target=args.consumer, against=args.against, report=lines.append
        )
    for line in lines:
        note(line)
    if args.verify:
        references = [before]
        # A value that is bound needs its new shape.
        unchanged = {
            n: s if find_op(model.graph, n).name in values else None for n, s in inputs.items()
        }
        if any(unchanged[name] is not shape for name, shape in inputs.items()):
            original = surgery.extracted(model, unchanged, args)
            references.insert(0, _with_requested_changes(original, values, args, None))
        try:
            _verify(references, after, feeds, args.tolerance)
        except Error as error:
            raise Error(f"{str(error).rstrip('.')}. Nothing was written.") from None
    surgery.write_result(after, args)


def _with_requested_changes(
    model: Model, values: Mapping[str, ArrayLike], args: argparse.Namespace, report: Report
) -> Model:
    # What the outputs do not need is gone by now, and is no mistake.
    if needed := {name: value for name, value in values.items() if name in model.graph}:
        model = transforms.implant_constants(model, needed)
    return transforms.remove_dropout(model, report=report) if args.remove_dropout else model


def _verify(references: list[Model], after: Model, feeds: FeedDict, tolerance: float) -> None:
    """Against the graph in its former shapes, if `--input` changed any, then in the new ones."""
    found: list[TensorDifference] = []
    for reference in references:
        try:
            with progress("Verifying"):
                found += verified_outputs(reference, after, None, feeds, tolerance)
        except IncompatibleInputsError as error:
            if reference is references[-1]:
                raise
            note(f"note: The result is compared only with the graph after `--input`. {error}")
    gaps = caveats(found)
    for line in gaps:
        note(f"note: {line}")
    largest = max(each.error for each in found)
    verdict = "Partly checked" if gaps else "Verified"
    note(f"{verdict}: outputs differ by at most {largest:.2g} of their largest value.")
