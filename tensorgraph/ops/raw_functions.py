"""The functions of `raw_ops`, made from op signatures."""

from __future__ import annotations

from collections import namedtuple
from collections.abc import Callable
from functools import cache
from typing import Any

from tensorgraph.builder import create_op
from tensorgraph.errors import GraphError, UnknownNameError, suggest
from tensorgraph.registry import catalog
from tensorgraph.registry.schema import OpSchema

# `tf.raw_ops` has other names for a few inputs. Both are taken.
ALIASES = {
    **{
        name: {"axis": "reduction_indices"}
        for name in "All Any EuclideanNorm Max Mean Min Prod Sum".split()
    },
    **{name: {"axis": "split_dim"} for name in ("Split", "SplitV")},
    "ExpandDims": {"axis": "dim"},
    "Select": {"x": "t", "y": "e"},
    "Squeeze": {"axis": "squeeze_dims"},
    "Where": {"condition": "input"},
}


class UnknownOpError(UnknownNameError, AttributeError):
    """`raw_ops` has no such op."""


def parameters(schema: OpSchema) -> list[str]:
    """The names of an op's inputs, then of the attrs that it needs, then of its optional ones."""
    attrs = [name for name in schema.attrs if name not in schema.inferred]
    return [arg.name for arg in schema.inputs] + sorted(attrs, key=lambda a: a in schema.defaults)


def raw_function(op_type: str) -> Callable[..., Any]:
    """The function that builds an op."""
    if op_type.endswith("__"):
        raise AttributeError(op_type)
    try:
        return _function_for(catalog.get_schema(op_type))
    except UnknownNameError as error:
        raise UnknownOpError(str(error)) from None


@cache
def _function_for(schema: OpSchema) -> Callable[..., Any]:
    names, aliases = parameters(schema), ALIASES.get(schema.name)
    outputs = [arg.name for arg in schema.outputs]
    identifier = schema.name.replace(">", "_")  # A name may have a namespace, as in `TFText>X`.
    results: Any = len(outputs) > 1 and namedtuple(identifier, outputs, rename=True)

    def function(*args: object, name: str | None = None, **given: object) -> object:
        if aliases:
            given = {aliases.get(key, key): value for key, value in given.items()}
        if args:
            if len(args) > len(names) or not given.keys().isdisjoint(names[: len(args)]):
                raise GraphError(f"{schema} got too many arguments, or one of them twice.")
            given.update(zip(names, args))
        inputs = []
        for arg in schema.inputs:
            if arg.name not in given:
                unknown = [key for key in given if key not in names and key not in schema.attrs]
                hint = f" It has no {unknown[0]!r}.{suggest(unknown[0], names)}" if unknown else ""
                raise GraphError(f"{schema} needs the input {arg.name!r}.{hint}")
            inputs.append(given.pop(arg.name))
        op = create_op(schema.name, inputs, given, name)
        grouped = [
            [op.output(index) for index in span] if arg.is_list else op.output(span.start)
            for arg, span in op.resolved.output_spans()
        ]
        return results(*grouped) if results else grouped[0] if grouped else op

    function.__name__ = function.__qualname__ = schema.name
    function.__doc__ = f"{schema} -> {', '.join(outputs) or 'the operation'}"
    return function
