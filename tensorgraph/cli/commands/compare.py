"""Run two graphs on the same inputs, and show where their tensors start to differ.

Tensors are matched by signature key and by name, also inside calls, so a model can be compared with
its frozen or optimized file. The exit status is 1 if any differs by more than the tolerance.
"""

from __future__ import annotations

import argparse
import json
import math

from tensorgraph.cli.arguments import FEED_HELP, FILE_HELP, parse_feeds
from tensorgraph.cli.terminal import progress, say, say_table
from tensorgraph.saved_model.loader import model_of, read_model_source
from tensorgraph.transforms.comparison import Comparison, compare
from tensorgraph.transforms.paired_runs import TensorDifference

EXAMPLE = """
tensorgraph compare saved_model small.pb
tensorgraph compare old.pb new.pb --feed x=image.npy --tolerance 1e-5 --json
"""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("a", metavar="A", help=FILE_HELP)
    parser.add_argument("b", metavar="B", help="what to compare it with")
    parser.add_argument(
        "--feed", action="append", metavar="NAME=VALUE", help=f"{FEED_HELP} (default: generated)"
    )
    parser.add_argument(
        "--output",
        action="append",
        metavar="NAME",
        help="compare what leads to this tensor or key of A (default: A's outputs)",
    )
    parser.add_argument("--init", action="append", metavar="NAME", help="an op to run first")
    parser.add_argument(
        "--tolerance",
        type=float,
        default=1e-3,
        help="as a share of a tensor's largest value (default: %(default)s)",
    )
    parser.add_argument("--json", action="store_true", help="print the errors as JSON")


def run(args: argparse.Namespace) -> int:
    feeds = parse_feeds(args.feed)
    with progress("Comparing"):
        a, b = (model_of(read_model_source(path)) for path in (args.a, args.b))
        result = compare(
            a, b, args.output, feeds, tolerance=args.tolerance, initializers=args.init or ()
        )
    if args.json:
        say(json.dumps(_as_json(result), indent=2))
    else:
        first = result.first
        rows = [_row(each, each is first, result.tolerance) for each in result.tensors]
        say_table(["Error", "", "Tensor"], rows, indent=0)
        say(str(result))
    return int(bool(result))


def _row(found: TensorDifference, is_first: bool, tolerance: float) -> list[str]:
    mark = "first" if is_first else "differs" if found.error > tolerance else ""
    notes = [f"{found.b} in B" * (found.a != found.b), found.detail, found.caveat]
    remark = "; ".join(filter(None, notes))
    return [f"{found.error:.2g}", mark, found.a + (remark and f" ({remark})")]


def _as_json(result: Comparison) -> dict[str, object]:
    return {
        "differ": bool(result),
        "tolerance": _number(result.tolerance),
        "first": result.first and result.first.a,
        "tensors": [each._asdict() | {"error": _number(each.error)} for each in result.tensors],
    }


def _number(value: float) -> float | str:
    """JSON has no infinity."""
    return "inf" if math.isinf(value) else value
