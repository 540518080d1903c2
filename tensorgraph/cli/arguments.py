"""The `NAME=VALUE` and `NAME=SHAPE` arguments that several commands take."""

from __future__ import annotations

import argparse
import ast
import json
import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any

from tensorgraph.errors import Error, listed
from tensorgraph.files import explained
from tensorgraph.model.model import Model
from tensorgraph.runtime.feeds import FileContents
from tensorgraph.saved_model.callables import callables
from tensorgraph.saved_model.provenance import container_of
from tensorgraph.values.arrays import Array
from tensorgraph.values.numpy_files import read_npz, read_numpy
from tensorgraph.values.tensor_shape import TensorShape

FILE_HELP = "a graph in any format, a model's folder, or - for stdin"
FEED_HELP = (
    "a value for an input: a JSON or Python literal, a .npy file, or @FILE for its bytes as a "
    "string; or just FILE.npz for several inputs"
)
SHAPE_HELP = "such as x=1,224,224,3 or x=batch,?,3"


def add_model_arguments(parser: argparse.ArgumentParser) -> None:
    """Which graph of a model to take, and which values."""
    parser.add_argument("--checkpoint", metavar="PREFIX", help="(default: the model's own)")
    add_graph_arguments(parser)


def add_graph_arguments(parser: argparse.ArgumentParser) -> None:
    """Which graph of a model to take."""
    add_tags_argument(parser)
    parser.add_argument(
        "--function",
        metavar="NAME[:TRACE]",
        help="a callable of a TF2 model, as `inspect` lists them, in place of its signatures",
    )


def add_tags_argument(parser: argparse.ArgumentParser) -> None:
    """Which of several MetaGraphs to take."""
    parser.add_argument(
        "--tags", help="the MetaGraph's, such as serve,gpu (default: serve, or else none)"
    )


def require_entry_point(model: Model) -> None:
    """Refuse a TF2 model that has callables and no signature, as its graph calls none of them."""
    file = None if model.signatures else container_of(model)
    if file and (names := callables(file.fields.object_graph_def)):
        raise Error(f"The model has no signature. Choose with --function from {listed(names)}.")


def parse_feeds(arguments: Iterable[str] | None) -> dict[str, Any]:
    """The values that `NAME=VALUE` and `FILE.npz` arguments give, by name."""
    feeds = {}
    for argument in arguments or ():
        for name, value in _given(argument).items():
            if name in feeds:
                raise Error(f"{name!r} is fed twice. Give it one value.")
            feeds[name] = value
    return feeds


def _given(argument: str) -> Mapping[str, object]:
    name, equals, text = argument.partition("=")
    if argument.lower().endswith(".npz") and (not equals or os.path.isfile(argument)):
        return _named_arrays(argument.removeprefix("@"))
    if not equals or not name:
        raise Error(
            "Write a feed as NAME=VALUE, as in x=[1,2], x=x.npy or x=@photo.jpg, or give an .npz "
            f"file, not {argument!r}."
        )
    return {name: _value(name, text)}


def _value(name: str, text: str) -> object:
    path = text.removeprefix("@")
    if path.lower().endswith(".npy"):
        return read_arrays(path)
    if path.lower().endswith(".npz"):
        arrays = _named_arrays(path)
        if name not in arrays and len(arrays) != 1:
            raise Error(f"{path} has no array {name!r}, but {listed(arrays)}.")
        return arrays[name] if name in arrays else arrays.popitem()[1]
    if path == text:
        # Python's spelling too, as in `True` and the `[4. , .5]` that results are printed in.
        for parse in json.loads, ast.literal_eval:
            with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
                return parse(text)
        if not os.path.isfile(path):
            raise Error(
                f"The value for {name!r} is neither JSON nor a file: {text[:80]!r}. "
                f"""Text needs quotes that the shell leaves, as in '{name}="word"'."""
            )
    with explained("read", path), open(os.path.expanduser(path), "rb") as file:
        return FileContents(file.read())


def _named_arrays(path: str) -> dict[str, Array]:
    with explained("read", path), open(path, "rb") as file:
        return read_npz(file, path)


def read_arrays(path: str) -> Any:
    """The array in a .npy file, or those of an .npz file by name. Nothing is unpickled."""
    with explained("read", path), open(path, "rb") as file:
        return read_numpy(file, path)


def parse_inputs(arguments: Iterable[str] | None) -> dict[str, TensorShape | None]:
    """The names in `NAME[=SHAPE]` arguments, each with its shape if one is given."""
    inputs: dict[str, TensorShape | None] = {}
    for argument in arguments or ():
        name, equals, text = argument.partition("=")
        inputs[name] = parse_shape(text) if equals else None
    return inputs


def parse_shape(text: str) -> TensorShape:
    """A shape such as `1,224,224,3`, `[batch, ?, 3]` or `1x28x28`; `[]` is a scalar."""
    inner = text.strip()
    if inner[:1] + inner[-1:] in ("[]", "()"):
        inner = inner[1:-1]
    separator = "x" if inner.replace("x", "").isdecimal() else ","
    words = [word.strip() for word in inner.split(separator) if word.strip()]
    return TensorShape([None if word in ("?", "None", "null", "-1") else word for word in words])


def add_target_arguments(parser: argparse.ArgumentParser, purpose: str) -> None:
    """`--for`, as `args.consumer`, and `--against`."""
    parser.add_argument(
        "--for",
        dest="consumer",
        metavar="TARGET",
        help=f"{purpose} tflite, onnx, tfjs, opencv, cpu or tf1.15",
    )
    parser.add_argument(
        "--against",
        metavar="RUNTIME",
        help=f"{purpose} a TensorFlow, given as its op list, or its libtensorflow for kernels too",
    )
