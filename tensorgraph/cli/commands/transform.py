"""Apply transforms by name, in the order given.

Without --output, every end of a bare graph is kept. With --to savedmodel, a model stays whole. For
a file, one with variables is frozen first, for its signature or its likeliest outputs.
"""

from __future__ import annotations

import argparse
import os
import runpy
import textwrap
import traceback

from tensorgraph.cli import surgery
from tensorgraph.cli.terminal import note
from tensorgraph.errors import Error, suggest
from tensorgraph.files import explained
from tensorgraph.graph.lookup import ExactName
from tensorgraph.rewrite.registry import TRANSFORMS, apply_transform, parameters
from tensorgraph.rewrite.rules import Rule
from tensorgraph.transforms.subgraph import given_shapes

EXAMPLE = """
tensorgraph transform model.pb portable.pb clear_devices strip_default_attrs
tensorgraph transform saved_model_folder portable clear_devices --to savedmodel
tensorgraph transform model.pb out.pb implant_constants remove_dead_branches --value training=false
tensorgraph transform model.pb out.pb set_input_shapes write_shapes --input x=batch,224,224,3
"""

# The option that gives each parameter of a transform, where it has no default.
_OPTIONS = {
    "values": "--value",
    "shapes": "--input NAME=SHAPE",
    "names": "--rename",
    "prefix": "--prefix",
    "rules": "--rules",
    "dtype": "--dtype",
}


def _describe(name: str) -> str:
    summary = (TRANSFORMS[name].__doc__ or "").partition("\n")[0]
    return textwrap.fill(f"  {name:24}{summary}", 100, subsequent_indent=" " * 26)


__doc__ = "\n".join([__doc__ or "", *map(_describe, sorted(TRANSFORMS))])


def add_arguments(parser: argparse.ArgumentParser) -> None:
    surgery.add_common_arguments(parser)
    parser.add_argument("names", nargs="+", metavar="TRANSFORM", help="one of those above")
    surgery.add_value_arguments(parser)
    parser.add_argument(
        "--rename", action="append", metavar="OLD=NEW", help="an op, or a scope as old/=new/"
    )
    parser.add_argument("--prefix", metavar="SCOPE", help="the scope for add_prefix")
    parser.add_argument(
        "--dtype", choices=("float16", "int8"), help="what compress_weights stores weights as"
    )
    parser.add_argument(
        "--rules",
        metavar="FILE.py",
        help="for rewrite: Python code, which is run, that defines rules",
    )


def run(args: argparse.Namespace) -> None:
    try:
        _run(args)
    except Exception as error:
        if line := _line_in(args.rules, error):
            kind = "" if isinstance(error, Error) else f"{type(error).__name__}: "
            text = error.msg if isinstance(error, SyntaxError) else error
            notes = getattr(error, "__notes__", ())
            raise Error("\n".join([f"{args.rules}, line {line}: {kind}{text}", *notes])) from error
        raise


def _line_in(path: str | None, error: Exception) -> int | None:
    """The last line of a file of rules that led to an error, if any did."""
    if (
        path
        and isinstance(error, SyntaxError)
        and error.filename in (None, os.path.abspath(path), path)
    ):
        return error.lineno or 1
    frames = traceback.extract_tb(error.__traceback__)
    own = [f for f in frames if path and os.path.abspath(f.filename) == os.path.abspath(path)]
    return own[-1].lineno if own else None


def _run(args: argparse.Namespace) -> None:
    names, renames = [name.replace("-", "_") for name in args.names], _renames(args)
    _check(names, args)
    rules = _rules_in(args.rules) if args.rules else []
    needs_outputs = not {"extract", "optimize_for_inference"}.isdisjoint(names)
    model, given_inputs, values = surgery.prepare(args, needs_outputs=needs_outputs)
    for name in names:
        assert model.provenance is not None
        # The options go by the names in IN, whatever an earlier transform has made of them.
        current = model.provenance.current_name
        inputs: surgery.Shapes = {
            ExactName(current(node)): shape for node, shape in given_inputs.items()
        }
        if name == "extract":
            model = surgery.extracted(model, inputs, args)
            continue
        model = apply_transform(
            name,
            model,
            outputs=surgery.kept_outputs(model, args),
            inputs=list(inputs),
            shapes=given_shapes(inputs),
            values={ExactName(current(node)): value for node, value in values.items()},
            names=renames,
            prefix=args.prefix,
            rules=rules,
            dtype=args.dtype,
            report=note,
        )
    surgery.write_result(model, args)


def _rules_in(path: str) -> list[Rule]:
    """Those at the top level of the file, alone or in lists."""
    with explained("read", path), open(path, "rb"):
        pass
    values = runpy.run_path(path).values()
    items = [item for v in values for item in (v if isinstance(v, list | tuple) else [v])]
    if rules := [item for item in items if isinstance(item, Rule)]:
        return list(dict.fromkeys(rules))
    raise Error(f"{path} defines no rule. Make one with `@tg.rewrite.rule(pattern)`.")


def _renames(args: argparse.Namespace) -> dict[str, str]:
    for argument in args.rename or ():
        if "=" not in argument:
            raise Error(f"Write a new name as `--rename OLD=NEW`, not {argument!r}.")
    return dict(argument.split("=", 1) for argument in args.rename or ())


def _check(names: list[str], args: argparse.Namespace) -> None:
    """An option and the transform that reads it come together, so that neither is ignored."""
    for name in names:
        if name not in TRANSFORMS:
            hint = suggest(name, TRANSFORMS) or " See `tensorgraph transform --help`."
            raise Error(f"There is no transform {name!r}.{hint}")
    has_shapes = any("=" in argument for argument in args.input or ())
    given = (
        args.value or args.values,
        has_shapes,
        args.rename,
        args.prefix,
        args.rules,
        args.dtype,
    )
    for (parameter, option), is_given in zip(_OPTIONS.items(), given):
        readers = [name for name in TRANSFORMS if parameter in parameters(name)]
        chosen = [name for name in names if name in readers]
        if chosen and not is_given:
            raise Error(f"The transform {chosen[0]} needs `{option}`.")
        if is_given and not chosen and not (parameter == "shapes" and "extract" in names):
            raise Error(f"`{option}` is for the transform {readers[0]}. Add that to the list.")
