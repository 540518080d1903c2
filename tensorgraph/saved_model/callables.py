"""The functions in a TF2 model's object graph, by the attributes that lead to them."""

from __future__ import annotations

import math
import re
import warnings
from typing import NamedTuple

from tensorgraph.analysis.costs import parameter_count
from tensorgraph.errors import DTypeError, FormatError, Notice, UnknownNameError, listed, suggest
from tensorgraph.graph import Graph
from tensorgraph.proto.model_pb2 import (
    FunctionSpec,
    SavedConcreteFunction,
    SavedObject,
    SavedObjectGraph,
    StructuredValue,
)
from tensorgraph.saved_model.structures import as_text, items, specs
from tensorgraph.values import dtypes

_CALL = "__call__"
# Paths as long as a chain of objects would take memory quadratic in the file's size.
_LONGEST_PATH = 1000


class Trace(NamedTuple):
    """One concrete function of a callable."""

    function: str
    """Its name in the graph's library."""
    arguments: dict[str, StructuredValue]
    saved: SavedConcreteFunction

    def arguments_text(self) -> str:
        return ", ".join(f"{name}={as_text(value)}" for name, value in self.arguments.items())

    def describe(self) -> dict[str, str]:
        """As plain values that JSON can hold."""
        results = as_text(self.saved.output_signature)
        return {"function": self.function, "arguments": self.arguments_text(), "results": results}

    @property
    def is_training(self) -> bool:
        flags = (self.arguments.get(name) for name in ("training", "is_training"))
        return any(flag.bool_value or flag.int64_value for flag in flags if flag is not None)


def object_at(objects: SavedObjectGraph, index: int) -> SavedObject:
    """The object of a number that the file gives."""
    if not 0 <= index < len(objects.nodes):
        raise FormatError(f"The object graph is damaged: it has no object {index}.")
    return objects.nodes[index]


def traces_of(objects: SavedObjectGraph, node: SavedObject) -> list[Trace]:
    """Those of a function. Any other object has none."""
    if node.HasField("bare_concrete_function"):
        bare = node.bare_concrete_function
        names, spec = [bare.concrete_function_name], bare.function_spec
    else:
        names, spec = list(node.function.concrete_functions), node.function.function_spec
    stored = objects.concrete_functions
    return [Trace(n, _arguments(stored[n], spec), stored[n]) for n in names if n in stored]


def _arguments(saved: SavedConcreteFunction, spec: FunctionSpec) -> dict[str, StructuredValue]:
    pair = dict(items(saved.canonicalized_input_signature))
    positional, by_keyword = (items(pair.get(at, StructuredValue())) for at in "01")
    declared = dict(items(spec.fullargspec)).get("args", StructuredValue())
    names = [name.string_value for _, name in items(declared)][spec.is_method :]
    names += [f"args_{index}" for index in range(len(positional) - len(names))]
    return dict([*zip(names, (value for _, value in positional)), *by_keyword])


def callables(objects: SavedObjectGraph) -> dict[str, list[Trace]]:
    """The traces of each function but the signatures, by its shortest path, as `encoder.embed`."""
    found, seen, queue = {}, {0}, [("", node) for node in objects.nodes[:1]]
    for prefix, node in queue:
        for child in node.children:
            if child.node_id in seen or not 0 <= child.node_id < len(objects.nodes):
                continue
            seen.add(child.node_id)
            path, inner = prefix + child.local_name, objects.nodes[child.node_id]
            if traces := traces_of(objects, inner):
                found[path] = traces
            elif inner.user_object.identifier not in ("", "signature_map"):
                queue += [(f"{path}.", inner)] * (len(path) < _LONGEST_PATH)
    return found


def captured_parameters(graph: Graph, objects: SavedObjectGraph) -> int:
    """The number of floats in the variables and constants that the callables capture."""
    traces = (trace for each in callables(objects).values() for trace in each)
    captured = {index for trace in traces for index in trace.saved.bound_inputs}
    count = 0
    for node in (node for index, node in enumerate(objects.nodes) if index in captured):
        if node.HasField("variable") and dtypes.from_enum(node.variable.dtype).is_floating:
            count += math.prod(max(dim.size, 0) for dim in node.variable.shape.dim)
        elif node.constant.operation in graph:
            count += parameter_count(graph[node.constant.operation])
    return count


def choose_trace(objects: SavedObjectGraph, name: str) -> Trace:
    """The trace that `path` or `path:number` names. An object stands for its `__call__`."""
    if not isinstance(name, str):
        raise DTypeError(f"Name a function by a string, such as 'embed', not {name!r}.")
    numbered = re.fullmatch(r"(.*):(\d{1,9})", name, re.ASCII)
    path = numbered[1] if numbered else name
    known = callables(objects)
    traces = known.get(path) or _at_path(objects, path) or _at_path(objects, f"{path}.{_CALL}")
    if not traces:
        offer = f"It has {listed(known)}." if known else "Only a TF2 SavedModel can have any."
        raise UnknownNameError(
            f"The model has no traced function {path!r}.{suggest(path, known)} {offer}"
        )
    if numbered and int(numbered[2]) >= len(traces):
        choices = "; ".join(f"{path}:{n} ({t.arguments_text()})" for n, t in enumerate(traces))
        raise UnknownNameError(f"There is no trace {name}. Choose from {choices}.")
    return traces[int(numbered[2])] if numbered else _default_trace(path, traces)


def _at_path(objects: SavedObjectGraph, path: str) -> list[Trace]:
    """An object may be reached by several paths, of which `callables` gives one."""
    node = objects.nodes[0] if objects.nodes else SavedObject()
    for attribute in filter(None, re.split(r"[./]", path)):
        children = {child.local_name: child.node_id for child in node.children}
        if attribute not in children:
            return []
        node = object_at(objects, children[attribute])
    return traces_of(objects, node)


def _default_trace(path: str, traces: list[Trace]) -> Trace:
    """One for inference, with the fewest fixed sizes."""
    candidates = [trace for trace in traces if not trace.is_training] or traces
    trace = min(candidates, key=_fixed_sizes)
    if trace.is_training or len({each.arguments_text() for each in candidates}) > 1:
        warnings.warn(
            f"The trace {path}:{traces.index(trace)} is taken, which has {trace.arguments_text()}. "
            "`tensorgraph inspect` lists the names of all traces.",
            Notice,
            stacklevel=6,
        )
    return trace


def _fixed_sizes(trace: Trace) -> int:
    tensors = specs(trace.saved.canonicalized_input_signature)
    return sum(dim.size >= 0 for _, each in tensors for dim in each.tensor_spec_value.shape.dim)
