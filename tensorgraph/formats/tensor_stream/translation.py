"""A tensor_stream graph file as a TensorFlow graph."""

from __future__ import annotations

import json
import warnings
from contextlib import suppress

from tensorgraph.errors import FormatError, GraphError, Notice, listed
from tensorgraph.formats.plain import Plain
from tensorgraph.formats.plain.checks import resolved

# These register the rules.
from tensorgraph.formats.tensor_stream import arithmetic, arrays, state  # noqa: F401
from tensorgraph.formats.tensor_stream.context import RULES, NodeContext, Translation
from tensorgraph.formats.tensor_stream.nodes import read_nodes
from tensorgraph.formats.tensor_stream.usage import Usage
from tensorgraph.formats.yaml.parser import parsed
from tensorgraph.graph import Graph, Operation
from tensorgraph.graph.context import Context, using
from tensorgraph.values.attrs import Attr


def translate(data: bytes) -> Translation:
    """Translate every node, and warn about those that could not be."""
    failures: dict[str, str] = {}
    graph = Graph()
    with parsed(data, ignored_tags="!ruby/") as document, using(Context(graph)):
        if not isinstance(document, list):
            raise FormatError("This is not a tensor_stream graph, which is a YAML list of nodes.")
        translation = Translation(Usage(read_nodes(document)), graph)
        for name, node in translation.usage.nodes.items():
            ctx = NodeContext(translation, node)
            try:
                if node.op not in RULES:
                    raise GraphError(f"tensor_stream's op {node.op!r} is not known.")
                translation.results[name] = RULES[node.op](ctx)
            except GraphError as error:
                failures[name] = str(error).partition("\n")[0]
                translation.results[name] = _as_unknown_op(ctx)
    _warn(translation, failures)
    return translation


def _as_unknown_op(ctx: NodeContext) -> Operation:
    """The node as an unknown op, with the inputs and attrs that it has in the file."""
    sources = [ctx.translation.operation(name) for name in ctx.node.inputs if name is not None]
    return ctx.translation.graph.add(
        ctx.node.op,
        [op.output() for op in sources if op.resolved.dtypes != ()],
        {name: _unknown_op_attr(value) for name, value in ctx.node.attrs.items()},
        name=ctx.name,
        control_inputs=[op for op in sources if op.resolved.dtypes == ()],
    )


def _unknown_op_attr(value: Plain) -> Attr:
    items = [resolved(item) for item in (value if isinstance(value, list) else [value])]
    if len(set(map(type, items))) == 1 and isinstance(items[0], bool | int | float | str):
        with suppress(GraphError):
            return Attr.of(items if isinstance(value, list) else items[0])
    return Attr.of(json.dumps(value))


def _warn(translation: Translation, failures: dict[str, str]) -> None:
    notices = []
    renamed = {old: new for old, new in translation.usage.names.items() if old != new}
    if renamed:
        old, new = next(iter(renamed.items()))
        others = f", and {len(renamed) - 1} more likewise" if len(renamed) > 1 else ""
        notices.append(f"TensorFlow does not allow the name {old!r}: it is now {new!r}{others}.")
    if translation.dropped:
        notices.append(
            "These nodes do nothing now, as they use tensor_stream's checkpoints or write a "
            f"variable that was frozen: {listed(translation.dropped)}."
        )
    if failures:
        name, reason = next(iter(failures.items()))
        notices.append(
            f"These nodes are kept as unknown ops, which cannot run: {listed(failures)}. "
            f"As for {name!r}: {reason}"
        )
    for notice in notices:
        warnings.warn(notice, Notice, stacklevel=2)
