"""Where a command writes: its arguments, the checks that come before the work, and the writing."""

from __future__ import annotations

import argparse
import os
import sys
from pathlib import Path

from tensorgraph.errors import Error
from tensorgraph.formats.api import output_format, save
from tensorgraph.formats.source import STANDARD_STREAM, Source
from tensorgraph.formats.table import WRITABLE
from tensorgraph.model.model import Model
from tensorgraph.saved_model.folders import check_target
from tensorgraph.saved_model.writer import save_model

SAVED_MODEL = "savedmodel"
# The formats that hold signatures and initializers as well as a graph.
MODEL_FORMATS = (SAVED_MODEL, "tfjs")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """OUT and `--to`."""
    parser.add_argument(
        "target", metavar="OUT", help="the file or folder to write, or - for stdout"
    )
    choices = f"{', '.join(WRITABLE)}, or {SAVED_MODEL} (default: by the suffix of OUT)"
    parser.add_argument("--to", metavar="FORMAT", help=choices)


def write(model: Model, args: argparse.Namespace) -> None:
    """Write the model as a SavedModel or for TensorFlow.js, or else its graph."""
    if args.to == SAVED_MODEL:
        save_model(model, args.target)
    elif output_format(args.target, args.to).name in MODEL_FORMATS:
        save(model, args.target, args.to)
    else:
        save(model.graph, args.target, args.to)


def target_format(target: str, wanted: str | None) -> str:
    """The format in which to write a graph to `target`."""
    if wanted == SAVED_MODEL:
        if target == STANDARD_STREAM:
            raise Error(
                "A SavedModel is a folder, and cannot go to standard output. Name a folder."
            )
        check_target(Path(target))
        return wanted
    format = output_format(target, wanted).name
    if format == "pb" and target == STANDARD_STREAM and sys.stdout.isatty():
        raise Error("Binary is not written to a terminal. Redirect it, or use `--to pbtxt`.")
    return format


def protect_model(source: Source, target: str) -> None:
    """A graph may be rewritten in place, but a model or a log holds more than its graph."""
    if source.kind == "events" and _is_own_place(source, target):
        raise Error(f"Writing {target} would replace the log with its graph. Name another file.")
    if source.meta_graphs() and _is_own_place(source, target):
        raise Error(f"Writing {target} would replace the model with a part of it.")


def protect_from_drawing(source: Source, target: str) -> None:
    if _is_own_place(source, target):
        raise Error(f"Writing {target} would replace the graph with a picture of it.")


def _is_own_place(source: Source, target: str) -> bool:
    if source.path is None or not os.path.exists(target):
        return False
    is_folder = source.kind == "savedmodel" and source.path.parent.samefile(target)
    return is_folder or source.path.samefile(target)
