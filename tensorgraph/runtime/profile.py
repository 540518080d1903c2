"""Where the time of one run went."""

from __future__ import annotations

import json
from bisect import bisect
from collections import Counter
from collections.abc import Callable, Container, Iterable
from itertools import islice
from typing import Literal, NamedTuple

from tensorgraph.errors import InvalidArgumentError
from tensorgraph.files import PathLike, write_file
from tensorgraph.graph import Function, Graph, Operation
from tensorgraph.graph.op_types import FUNCTIONAL_OPS
from tensorgraph.graph.traversal import called_functions, needed_functions
from tensorgraph.proto.config_pb2 import NodeExecStats, RunMetadata
from tensorgraph.values.nest import Nest

Grouping = Literal["op", "scope", "type"]
# The library's own nodes for feeding and fetching, and for the start of a run or a call.
_BOUNDARY = frozenset({"_Arg", "_Retval"})
_START = "_SOURCE"
_TOP_LEVEL = "(top level)"


class Span(NamedTuple):
    """One execution of a kernel. Times are in nanoseconds."""

    name: str
    type: str
    device: str
    thread: int
    start: int
    duration: int


class Row(NamedTuple):
    """The kernels of one operation, scope or op type."""

    name: str
    seconds: float
    calls: int


def _span(device: str, node: NodeExecStats) -> Span:
    # The label reads `name = Type(inputs)`, perhaps after a note on memory.
    op_type = node.timeline_label.partition(" = ")[2].partition("(")[0]
    start = node.all_start_nanos or node.all_start_micros * 1000
    duration = node.all_end_rel_nanos or node.all_end_rel_micros * 1000
    return Span(node.node_name.partition(":")[0], op_type, device, node.thread_id, start, duration)


class Profile:
    """The times of a run's kernels. `print` it for a table.

    They are those of the graph as the library optimized it: a folded operation is missing, and
    fused ones go by the name of the last.
    """

    def __init__(self, graph: Graph, results: Nest, run_metadata: RunMetadata) -> None:
        self.results = results
        """What `run` would have returned."""
        self.run_metadata = run_metadata
        self._graph = graph
        spans = [
            _span(device.device, node)
            for device in run_metadata.step_stats.dev_stats
            for node in device.node_stats
        ]
        self._spans = [s for s in spans if s.type not in _BOUNDARY and s.name != _START]
        # A call whose function was traced too would count that time twice.
        starts = sorted(span.start for span in spans if span.name == _START)
        self._kernels = [s for s in self._spans if not _is_traced_call(s, starts)]

    def rows(self, by: Grouping = "op") -> list[Row]:
        """The time of each operation, op type or scope, slowest first. A scope sums all in it."""
        if by not in _GROUPS:
            raise InvalidArgumentError(f"Group by 'op', 'scope' or 'type', not by {by!r}.")
        nanoseconds: Counter[str] = Counter()
        calls: Counter[str] = Counter()
        for span in self._kernels:
            for key in _GROUPS[by](span):
                nanoseconds[key] += span.duration
                calls[key] += 1
        return [Row(key, total / 1e9, calls[key]) for key, total in nanoseconds.most_common()]

    def table(self, by: Grouping = "op", *, limit: int | None = 20) -> str:
        """The slowest `rows` as text."""
        rows, total = self.rows(by), sum(span.duration for span in self._kernels) / 1e9
        lines = [f"{'ms':>10}  {'share':>6}  {'calls':>6}  {by}"]
        for name, seconds, calls in rows[:limit]:
            shown = name if name.isprintable() else ascii(name)
            lines.append(
                f"{seconds * 1e3:10.3f}  {seconds / (total or 1):6.1%}  {calls:6}  {shown}"
            )
        rest = len(rows) - len(lines) + 1
        return "\n".join([*lines, f"{'':28}and {rest:,} more"] if rest else lines)

    def __str__(self) -> str:
        return self.table()

    @property
    def heat(self) -> dict[str, float]:
        """Milliseconds by operation, for `tg.draw(graph, path, heat=...)`."""
        nanoseconds: Counter[str] = Counter()
        for span in self._spans:
            nanoseconds[span.name] += span.duration
        heat: dict[str, float] = {}
        attribution = _Attribution(self._graph, nanoseconds)
        for name, total in nanoseconds.items():
            for key in attribution.of(name):
                heat[key] = heat.get(key, 0) + total / 1e6
        return heat

    def write_trace(self, path: PathLike) -> None:
        """Write a timeline in Chrome's trace format, which Perfetto and chrome://tracing open."""
        devices = {name: n for n, name in enumerate(sorted({s.device for s in self._spans}))}
        origin = min((span.start for span in self._spans), default=0)
        events: list[dict[str, object]] = [
            {"ph": "M", "name": "process_name", "pid": number, "args": {"name": device}}
            for device, number in devices.items()
        ]
        events += [
            {
                "ph": "X",
                "name": span.name,
                "cat": span.type,
                "pid": devices[span.device],
                "tid": span.thread,
                "ts": (span.start - origin) / 1000,
                "dur": span.duration / 1000,
            }
            for span in self._spans
        ]
        write_file(path, [json.dumps({"traceEvents": events}).encode()])


def _is_traced_call(span: Span, starts: list[int]) -> bool:
    end = span.start + span.duration
    return span.type in FUNCTIONAL_OPS and bisect(starts, span.start) < bisect(starts, end)


def _scopes(name: str) -> list[str]:
    return [name[: index + 1] for index, letter in enumerate(name) if letter == "/"] or [_TOP_LEVEL]


_GROUPS: dict[str, Callable[[Span], list[str]]] = {
    "op": lambda span: [span.name],
    "scope": lambda span: _scopes(span.name),
    "type": lambda span: [span.type],
}


def _owner(graph: Graph, name: str) -> Operation | None:
    """The operation that the optimizer named a node after: `name` itself, or a prefix."""
    while name and name not in graph:
        name = name.rpartition("/")[0]
    return graph[name] if name else None


class _Attribution:
    """Attributes the time of a kernel to operations of the graph."""

    def __init__(self, graph: Graph, timed: Container[str]) -> None:
        self._graph, self._timed = graph, timed
        self._anywhere = _by_op_name(graph.functions.values())
        self._under: dict[Operation, dict[str, Function]] = {}

    def of(self, name: str) -> list[str]:
        """The operation that a kernel counts for, and the one that it is in a function's body."""
        if name in self._graph:
            return [name]
        op, parts = _owner(self._graph, name), name.split("/")
        if op and op not in self._under:
            self._under[op] = _by_op_name(needed_functions([op]))
        # An inlined function's kernels have the call's name in front, and those of another do not.
        tables = [self._under[op], self._anywhere] if op else [self._anywhere]
        tails = ("/".join(parts[start:]) for start in range(len(parts)))
        inner = (f"{t[tail].name}/{tail}" for tail in tails for t in tables if tail in t)
        outer = [op.name] if op and not (op.name in self._timed and called_functions(op)) else []
        return [*outer, *islice(inner, 1)]


def _by_op_name(functions: Iterable[Function]) -> dict[str, Function]:
    """For the name of each operation in these functions, the first that has one."""
    return {op.name: function for function in reversed(list(functions)) for op in function.graph}
