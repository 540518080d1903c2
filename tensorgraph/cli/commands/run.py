"""Run a graph or a model on libtensorflow, and print or save the results.

Without --fetch, a model's signature is run, or a graph's likeliest output. An operation whose
device this machine lacks runs on another.
"""

from __future__ import annotations

import argparse
from collections.abc import Iterator

import numpy as np

from tensorgraph.analysis.summary import summarize
from tensorgraph.cli.arguments import (
    FEED_HELP,
    FILE_HELP,
    add_model_arguments,
    parse_feeds,
    require_entry_point,
)
from tensorgraph.cli.destinations import protect_from_drawing
from tensorgraph.cli.terminal import note, progress, say
from tensorgraph.errors import Error, UnknownNameError, listed
from tensorgraph.files import replacing
from tensorgraph.graph import FeedDict
from tensorgraph.graph.lookup import find_element, name_of
from tensorgraph.model.model import Model, meant_key, signature_of
from tensorgraph.model.signature import DEFAULT_SIGNATURE, Entry, Signature
from tensorgraph.runtime.op_lists import load_op_library
from tensorgraph.runtime.session import Session
from tensorgraph.runtime.signatures import inputs_by_key, refuse_input
from tensorgraph.saved_model.loader import model_of, read_model_source
from tensorgraph.transforms.user_names import find_name, reveal
from tensorgraph.values import dtypes
from tensorgraph.values.arrays import Array
from tensorgraph.values.nest import Nest
from tensorgraph.values.numpy_files import write_npz
from tensorgraph.views.draw import draw, format_for

EXAMPLE = """
tensorgraph run model.pb --feed x=[[1,2,3]] --fetch dense/Softmax
tensorgraph run saved_model_folder --signature serving_default --feed image=cat.npy -o out.npz
tensorgraph run model.pb --feed x=x.npy --profile scope --heat heat.svg
"""

_FOUND = 1
_NO_SIGNATURE = Signature({}, {})


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add, many = parser.add_argument, "append"
    add("file", metavar="FILE", help=FILE_HELP)
    add("--feed", metavar="NAME=VALUE", action=many, help=FEED_HELP)
    choice = parser.add_mutually_exclusive_group().add_argument
    choice("--fetch", metavar="NAME", action=many, help="a tensor to compute, or an op to run")
    choice("--signature", metavar="KEY", help="run this signature, with feeds by its keys")
    add("-o", "--save", metavar="OUT.npz", help="save the results for numpy.load")
    add("--init", metavar="NAME", action=many, help="an op to run first, such as an initializer")
    add_model_arguments(parser)
    add = parser.add_argument_group("the session").add_argument
    add("--timeout", metavar="SECONDS", type=float, help="give up on a run after this long")
    add("--xla", action="store_true", help="compile with XLA")
    add("--target", default="", metavar="grpc://HOST:PORT", help="run on a TensorFlow server")
    add("--op-library", metavar="FILE", action=many, help="load compiled custom ops")

    add = parser.add_argument_group("profiling, of a second run; and debugging").add_argument
    groupings = ("op", "scope", "type")
    add("--profile", nargs="?", const="op", choices=groupings, help="print where the time goes")
    add("--trace", metavar="OUT.json", help="write a timeline in Chrome's trace format")
    add("--heat", metavar="OUT", help="draw the graph coloured by time: .svg, .graphml or .dot")
    add(
        "--find-nonfinite",
        action="store_true",
        help="only name the first op that yields NaN or infinity, and exit with 1 if one does",
    )
    add("--allow-infinity", action="store_true", help="let --find-nonfinite look only for NaN")


def run(args: argparse.Namespace) -> int:
    is_profiled = args.profile or args.trace or args.heat
    if args.find_nonfinite and (is_profiled or args.save):
        raise Error("--find-nonfinite gives no results or times. Ask for those in another run.")
    if args.allow_infinity and not args.find_nonfinite:
        raise Error("--allow-infinity has a meaning only with --find-nonfinite.")
    if args.save and not args.save.lower().endswith(".npz"):
        raise Error(f"The results are saved as a .npz file, so {args.save} must end in that.")
    if args.heat:
        format_for(args.heat, None)
    values = {name_of(name): value for name, value in parse_feeds(args.feed).items()}
    for path in args.op_library or ():
        load_op_library(path)
    with progress(f"Reading {args.file}"):
        source = read_model_source(args.file)
        model = model_of(source, args.tags, args.checkpoint, args.function)
    for target in filter(None, (args.heat, args.trace)):
        protect_from_drawing(source, target)
    fetches, feeds, signature = _request(model, args, values)
    setup = [find_name(model, name, layers=False) for name in args.init or ()]
    options = {"target": args.target, "xla": args.xla, "timeout": args.timeout}
    with (
        progress("Running"),
        inputs_by_key(signature),
        Session(model, allow_soft_placement=True, **options) as session,
    ):
        for name in setup:
            session.run(name)
        if args.find_nonfinite:
            found = session.find_nonfinite(fetches, feeds, allow_infinity=args.allow_infinity)
        else:
            results = dict(_arrays(session.run(fetches, feeds)))
            profile = session.profile(fetches, feeds) if is_profiled else None
    if args.find_nonfinite:
        say(str(found or f"No op yields NaN{'' if args.allow_infinity else ' or infinity'}."))
        return _FOUND if found else 0
    if args.save:
        with replacing(args.save) as file:
            write_npz(file, results.items())
    for name, array in results.items():
        say(f"{name}: {dtypes.from_numpy(array.dtype)} {array.shape}")
        if not args.save:
            say(np.array2string(array, separator=", "))
    if profile and args.profile:
        say(f"\n{profile.table(args.profile)}")
    if profile and args.trace:
        profile.write_trace(args.trace)
    if profile and args.heat:
        draw(model.graph, args.heat, heat=profile.heat)
    return 0


def _request(
    model: Model, args: argparse.Namespace, values: dict[str, object]
) -> tuple[dict[str, Nest], FeedDict, Signature]:
    """The fetches by the names that their results get, the feeds, and the signature if any."""
    key, signature = meant_key(model, args.signature or DEFAULT_SIGNATURE), _NO_SIGNATURE
    if args.fetch:
        signature = model.signatures.get(key, _NO_SIGNATURE)
        fetches = {name: _entry(model, key, signature.outputs, name) for name in args.fetch}
    elif args.signature or model.signatures:
        signature = signature_of(model, key)
        fetches = dict(signature.outputs)
    else:
        fetches = _likeliest(model)
    fed = []
    for name in values:
        is_key = not args.fetch and name in signature.inputs
        try:
            fed.append(
                signature.inputs[name] if is_key else _entry(model, key, signature.inputs, name)
            )
        except UnknownNameError:
            if args.fetch or not model.signatures:
                raise
            refuse_input(key, signature, name)
    reveal(model.graph, [entry for entry in (*fetches.values(), *fed) if isinstance(entry, str)])

    def found(entry: Entry) -> Entry:
        return find_element(model.graph, entry) if isinstance(entry, str) else entry

    feeds = dict(zip(map(found, fed), values.values()))
    if len(feeds) < len(values):
        raise Error(f"Two of {listed(values)} name one input. Give it one value.")
    return {name: found(entry) for name, entry in fetches.items()}, feeds, signature


def _entry(model: Model, key: str, keyed: dict[str, Entry], name: str) -> Entry:
    """A signature's entry, where no node has that key as its name; or else an exact name."""
    return keyed[name] if name in keyed and name not in model.graph else find_name(model, name, key)


def _likeliest(model: Model) -> dict[str, Entry]:
    require_entry_point(model)
    likely = summarize(model.graph).outputs
    if not likely:
        raise Error("The graph has no likely output. Name what to run with --fetch.")
    note(f"note: Fetching {likely[0].name!r}, the likeliest output. Name others with --fetch.")
    return {likely[0].name.removesuffix(":0"): likely[0]}


def _arrays(results: dict[str, object]) -> Iterator[tuple[str, Array]]:
    """An op has no result, and a sparse or ragged one is several arrays."""
    for name, value in results.items():
        if isinstance(value, tuple):
            parts = getattr(value, "_fields", range(len(value)))
            yield from _arrays({f"{name}/{part}": item for part, item in zip(parts, value)})
        elif value is not None:
            yield name, np.asarray(value, object if isinstance(value, bytes) else None)
