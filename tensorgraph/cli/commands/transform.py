"""Apply transforms by name, in the order given.

  extract                 keep what --output needs, from --input
  implant_constants       bind the nodes of --value and --values
  set_input_shapes        take the shapes of --input
  rename, add_prefix      as --rename and --prefix say
  inline_functions        replace calls by their bodies
  fold_constants          compute what does not depend on the inputs
  fold_batch_norms        fold batch norm into convolutions and matmuls
  remove_dead_branches    resolve branches on constants
  remove_dropout          replace dropout by its input
  remove_identities       remove what only hands on its input
  merge_duplicates        compute common subexpressions once
  optimize_for_inference  all that `tensorgraph optimize` does
  write_shapes            store inferred shapes, for Netron and TensorBoard
  clear_devices, sort_operations, strip_default_attrs, add_default_attrs, repair

Without --output, every end of a bare graph is kept. A model with variables is frozen first, for its
signature or its likeliest outputs.
"""

from __future__ import annotations

import argparse
from collections.abc import Callable

from tensorgraph import transforms
from tensorgraph.cli import surgery
from tensorgraph.cli.surgery import Subject
from tensorgraph.cli.terminal import note
from tensorgraph.errors import Error, suggest
from tensorgraph.graph import Graph
from tensorgraph.graph.serde.node_def import split_index
from tensorgraph.rewrite.edits import find_ops

EXAMPLE = """
tensorgraph transform model.pb portable.pb clear_devices strip_default_attrs
tensorgraph transform model.pb out.pb implant_constants remove_dead_branches --value training=false
tensorgraph transform model.pb out.pb set_input_shapes write_shapes --input x=batch,224,224,3
"""

_Step = Callable[[Subject, argparse.Namespace], Graph]


def _plain(transform: Callable[[Graph], Graph]) -> _Step:
    return lambda subject, _: transform(subject.graph)


def _simplifying(transform: Callable[..., Graph]) -> _Step:
    return lambda s, _: transform(s.graph, s.kept or None, list(s.inputs), report=note)


def _renames(args: argparse.Namespace) -> dict[str, str]:
    for argument in args.rename:
        if "=" not in argument:
            raise Error(f"Write a new name as `--rename OLD=NEW`, not {argument!r}.")
    return dict(argument.split("=", 1) for argument in args.rename)


_STEPS: dict[str, _Step] = {
    **{
        name: _plain(getattr(transforms, name))
        for name in (
            "add_default_attrs",
            "clear_devices",
            "sort_operations",
            "strip_default_attrs",
            "write_shapes",
        )
    },
    **{
        name: _simplifying(getattr(transforms, name))
        for name in (
            "fold_batch_norms",
            "fold_constants",
            "merge_duplicates",
            "optimize_for_inference",
            "remove_dead_branches",
            "remove_dropout",
            "remove_identities",
        )
    },
    "add_prefix": lambda s, args: transforms.add_prefix(s.graph, args.prefix),
    "extract": lambda s, _: surgery.extracted(s),
    "implant_constants": lambda s, _: transforms.implant_constants(s.graph, s.values),
    "inline_functions": lambda s, _: transforms.inline_functions(s.graph, report=note),
    "rename": lambda s, args: transforms.rename(s.graph, _renames(args)),
    "repair": lambda s, _: transforms.repair(s.graph, report=note),
    "set_input_shapes": lambda s, _: surgery.reshaped(s.graph, s.inputs),
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    surgery.add_common_arguments(parser)
    parser.add_argument("names", nargs="+", metavar="TRANSFORM", help="one of those above")
    surgery.add_value_arguments(parser)
    parser.add_argument(
        "--rename", action="append", metavar="OLD=NEW", help="an op, or a scope as old/=new/"
    )
    parser.add_argument("--prefix", metavar="SCOPE", help="the scope for add_prefix")


def run(args: argparse.Namespace) -> None:
    names = [name.replace("-", "_") for name in args.names]
    _check(names, args)
    needs_outputs = not {"extract", "optimize_for_inference"}.isdisjoint(names)
    subject = surgery.read_subject(args, needs_outputs=needs_outputs)
    for name in names:
        graph = _STEPS[name](subject, args)
        if name in ("rename", "add_prefix"):
            subject = _followed(subject, graph)
        subject = subject._replace(graph=graph)
    surgery.write_result(subject.graph, args)


def _check(names: list[str], args: argparse.Namespace) -> None:
    """An option and the transform that reads it come together, so that neither is ignored."""
    for name in names:
        if name not in _STEPS:
            hint = suggest(name, _STEPS) or " See `tensorgraph transform --help`."
            raise Error(f"There is no transform {name!r}.{hint}")
    has_shapes = any("=" in argument for argument in args.input or ())
    for name, option, is_given in (
        ("implant_constants", "--value", args.value or args.values),
        ("set_input_shapes", "--input NAME=SHAPE", has_shapes),
        ("rename", "--rename", args.rename),
        ("add_prefix", "--prefix", args.prefix),
    ):
        if name in names and not is_given:
            raise Error(f"The transform {name} needs `{option}`.")
        if (
            is_given
            and name not in names
            and not (name == "set_input_shapes" and "extract" in names)
        ):
            raise Error(f"`{option}` is for the transform {name}. Add that to the list.")


def _followed(subject: Subject, renamed: Graph) -> Subject:
    """With the new names of the outputs and inputs. Renaming leaves the order as it is."""
    twins = dict(zip(subject.graph, renamed))

    def new(name: str) -> str:
        (op,) = find_ops(subject.graph, name)
        return twins[op].name + name.removeprefix(op.name)

    inputs = {new(name): shape for name, shape in subject.inputs.items()}
    keys = {k: new(n) for k, n in subject.keys.items() if n.rpartition(":")[0] in subject.graph}
    outputs, initializers = [*map(new, subject.outputs)], [*map(new, subject.initializers)]
    # A value may go by the old name of its node, or by the new one.
    known = {n: new(n) for n in subject.values if split_index(n)[0] in subject.graph}
    values = {known.get(name, name): value for name, value in subject.values.items()}
    return Subject(renamed, outputs, initializers, inputs, keys, values)
