"""The public surface: every name, member, parameter, command and flag that programs may rely on.

`python -m tools.public_api` adds it to `tests/public_api.txt`, which only grows. A line there holds
for as long as its function only gains defaults, and parameters that have one.
"""

from __future__ import annotations

import argparse
import importlib
import inspect
import pkgutil
import re
from collections.abc import Callable, Iterator
from dataclasses import fields, is_dataclass
from pathlib import Path
from types import ModuleType

import tensorgraph as tg
from tensorgraph.analysis.check.findings import Finding, Findings
from tensorgraph.analysis.diff.differences import Difference, Differences
from tensorgraph.analysis.summary import Summary
from tensorgraph.cli import commands
from tensorgraph.graph.library import Library
from tensorgraph.model.signature import Signature
from tensorgraph.registry.rules import Node
from tensorgraph.rewrite.patterns import Match
from tensorgraph.runtime.fetches import IndexedSlicesValue
from tensorgraph.runtime.library import LibraryInfo
from tensorgraph.runtime.native import Device
from tensorgraph.runtime.nonfinite import NonFinite
from tensorgraph.runtime.profile import Profile, Row
from tensorgraph.saved_model.checkpoint import Checkpoint
from tensorgraph.values.attrs import Attrs
from tensorgraph.values.dims import SymbolicDim
from tensorgraph.values.facts import Fact
from tensorgraph.variables.variable_scope import VariableScope
from tensorgraph.views.draw import Drawing
from tensorgraph.views.layers.layer import Layer

PIN = Path(__file__).resolve().parent.parent / "tests" / "public_api.txt"

# What public functions return or pass, though no program names the class.
HANDED_OUT: dict[str, type] = {
    "op.attrs": Attrs,
    "graph.functions": Library,
    "shape[i]": SymbolicDim,
    "check()": Findings,
    "check()[i]": Finding,
    "diff()": Differences,
    "diff()[i]": Difference,
    "draw()": Drawing,
    "find_layers()[i]": Layer,
    "rewrite.find()[i]": Match,
    "summarize()": Summary,
    "model.signatures[key]": Signature,
    "read_checkpoint()": Checkpoint,
    "session.profile()": Profile,
    "session.profile().rows()[i]": Row,
    "session.find_nonfinite()": NonFinite,
    "session.run(indexed_slices)": IndexedSlicesValue,
    "list_devices()[i]": Device,
    "library_info()": LibraryInfo,
    "get_variable_scope()": VariableScope,
    "node": Node,
    "node.inputs[i]": Fact,
}
# Members that the package's own parts share, and that may change.
INTERNAL = {
    "Attrs": "chunks colocations entries entry functions may_mention of resolved rest "
    "updated with_colocations",
    "DType": "numpy",
    "Fact": "as_vector describe_shape entries handle if_vector join key reshaped retyped "
    "symbols tensor_type",
    "Finding": "at",
    "Function": "capture capture_control encode exits is_boundary is_finished_block schema "
    "add_input set_input remove_input add_output set_output set_stateful copy",
    "Graph": "revision transaction",
    "Library": "adopt clashes create find_schema graph set_gradients traces unique_name",
    "Model": "opaque_state provenance saved_tables value_of",
    "Node": "call output_counts",
    "Operation": "resolved schema",
    "Signature": "in_graph of stored",
    "Tensor": "fact",
    "TensorShape": "dims of_sizes",
}


def signature(function: Callable[..., object]) -> str:
    """The parameters with their defaults, and without types."""
    if any(function is made for made in (tg.DType, tg.Function, tg.Operation, tg.Tensor)):
        return ""  # Only the package makes these.
    try:
        found = inspect.signature(function)
    except (TypeError, ValueError):
        return ""
    kept = [p.replace(annotation=p.empty) for p in found.parameters.values() if p.name != "self"]
    text = str(found.replace(parameters=kept, return_annotation=found.empty))
    return re.sub(r"<function (\w+) at 0x\w+>", r"\1", text)


def members(owner: object) -> Iterator[tuple[str, object]]:
    """The public members of one of our modules or classes."""
    if isinstance(owner, ModuleType):
        public = dir(tg) if owner is tg else vars(owner).get("__all__", ())
        yield from ((name, getattr(owner, name)) for name in public)
    elif isinstance(owner, type) and not issubclass(owner, BaseException):
        ours = [base for base in owner.__mro__ if _is_handwritten(base)]
        names = {name for base in ours for name in (*vars(base), *_set_when_made(base))}
        internal = {"as_fetch", "as_tensor", "as_value", *INTERNAL.get(owner.__name__, "").split()}
        for name in sorted(name for name in names - internal if not name.startswith("_")):
            yield name, getattr(owner, name, None)


def _set_when_made(owner: type) -> list[str]:
    """The attributes that only an instance has."""
    if is_dataclass(owner):
        return [field.name for field in fields(owner)]
    init = vars(owner).get("__init__")
    return re.findall(r"\bself\.(\w+)[:,= ]", inspect.getsource(init)) if init else []


def _is_handwritten(owner: type) -> bool:
    return owner.__module__.startswith("tensorgraph.") and not owner.__module__.endswith("_pb2")


def _lines(name: str, value: object) -> Iterator[str]:
    is_callable = inspect.isroutine(value) or (isinstance(value, type) and _is_handwritten(value))
    yield name + (signature(value) if is_callable and callable(value) else "")
    for inner, member in members(value):
        yield from _lines(f"{name}.{inner}", member)


def command_parsers() -> Iterator[tuple[ModuleType, argparse.ArgumentParser]]:
    """Each command's module, and a parser with its arguments."""
    for found in pkgutil.iter_modules(commands.__path__):
        module = importlib.import_module(f"{commands.__name__}.{found.name}")
        parser = argparse.ArgumentParser(f"tensorgraph {found.name}", add_help=False)
        module.add_arguments(parser)
        yield module, parser


def surface() -> list[str]:
    lines = [line for name, value in members(tg) for line in _lines(f"tg.{name}", value)]
    for label, owner in HANDED_OUT.items():
        lines += [
            line for name, value in members(owner) for line in _lines(f"{label}.{name}", value)
        ]
    for _, parser in command_parsers():
        for action in parser._actions:
            spelling = " ".join(action.option_strings) or action.metavar or action.dest
            lines.append(f"{parser.prog} {spelling}")
    return sorted(lines)


def still_holds(pinned: str, line: str) -> bool:
    """Whether every call that the pinned line allows means the same by the present `line`."""
    (name, _, old), (present, _, new) = pinned.partition("("), line.partition("(")
    if name != present or not (old and new):
        return pinned == line
    before, after = _parameters(old), _parameters(new)
    return all(
        key in after and after[key][0] == place and default in (None, after[key][1])
        for key, (place, default) in before.items()
    ) and all(default is not None for key, (_, default) in after.items() if key not in before)


def _parameters(text: str) -> dict[str, tuple[int | None, str | None]]:
    """The position, unless it is keyword-only, and the default of each parameter."""
    found, place = dict[str, tuple[int | None, str | None]](), 0
    for part in re.split(r", (?=[*/]|\w+(?:=|,|$))", text[:-1]):
        name, equals, default = part.partition("=")
        place = -1 if name.startswith("*") else place
        if name not in ("", "*", "/"):
            is_optional = equals or name.startswith("*")
            found[name] = (place if place >= 0 else None, default if is_optional else None)
            place += place >= 0
    return found


if __name__ == "__main__":
    lines = {*PIN.read_text(encoding="utf-8").splitlines(), *surface()}
    PIN.write_text("".join(f"{line}\n" for line in sorted(lines)), encoding="utf-8")
