"""Cut out the part of a graph that some outputs need.

Each --input becomes a placeholder, which is how an iterator or a queue is removed. A model with
variables is frozen first, except with --to savedmodel.
"""

from __future__ import annotations

import argparse

from tensorgraph.cli import surgery

EXAMPLE = """
tensorgraph extract model.pb head.pb --input features --output logits
tensorgraph extract train.pb infer.pb --input IteratorGetNext:0=batch,28,28,1 --output probs
"""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    surgery.add_common_arguments(parser)


def run(args: argparse.Namespace) -> None:
    model, inputs, _ = surgery.prepare(args)
    surgery.write_result(surgery.extracted(model, inputs, args), args)
