"""The checks on where a command writes, which come before its work."""

from __future__ import annotations

import os
import sys

from tensorgraph.errors import Error
from tensorgraph.formats.api import output_format
from tensorgraph.formats.source import STANDARD_STREAM, Source


def target_format(target: str, wanted: str | None) -> str:
    """The format in which to write a graph to `target`."""
    format = output_format(target, wanted).name
    if format == "pb" and target == STANDARD_STREAM and sys.stdout.isatty():
        raise Error("Binary is not written to a terminal. Redirect it, or use `--to pbtxt`.")
    return format


def protect_model(source: Source, target: str) -> None:
    """A graph may be rewritten in place, but a model holds more than its graph."""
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
