"""TensorBoard's event files, written without any library."""

from __future__ import annotations

import operator
import os
import threading
import time
from pathlib import Path
from typing import Any, Self

from tensorgraph.errors import DTypeError, FailedPreconditionError
from tensorgraph.files import PathLike, explained
from tensorgraph.formats.events import record
from tensorgraph.graph import Graph, as_graph, encode_graph
from tensorgraph.proto import wire
from tensorgraph.proto.event_pb2 import Event, Summary
from tensorgraph.proto.graph_pb2 import GraphDef


class EventWriter:
    """Writes a new event file in `logdir`. Each event is in the file when its call returns."""

    def __init__(
        self, logdir: PathLike, graph: Graph | GraphDef | None = None, suffix: str = ""
    ) -> None:
        # TensorBoard reads the files that have `tfevents` in their name, in the order of the names.
        seconds, nanoseconds = divmod(time.time_ns(), 10**9)
        name = f"events.out.tfevents.{seconds}.{nanoseconds:09}.{os.urandom(4).hex()}{suffix}"
        self.path = Path(logdir, name)
        self._lock = threading.Lock()
        encoded = None if graph is None else _encoded(graph)
        with explained("write", logdir):
            self.path.parent.mkdir(parents=True, exist_ok=True)
            self._file = self.path.open("xb")
        self._write(file_version="brain.Event:2")
        if encoded is not None:
            self._write(graph_def=encoded)

    def add_graph(self, graph: Graph | GraphDef) -> None:
        """Show a graph. TensorBoard keeps the last one of each folder."""
        self._write(graph_def=_encoded(graph))

    def add_scalar(self, tag: str, value: float, step: int) -> None:
        """Add a point to the chart named `tag`."""
        try:
            point = Summary.Value(tag=tag, simple_value=float(value))
        except (TypeError, ValueError, OverflowError):
            raise DTypeError(f"Expected a name and a number, not {tag!r} and {value!r}.") from None
        self.add_summary(Summary(value=[point]), step)

    def add_summary(self, summary: Summary | bytes, step: int) -> None:
        """Add a `Summary` message, such as the bytes fetched from a `HistogramSummary` op."""
        message = wire.coerce(Summary, summary)
        try:
            number = Event(step=operator.index(step)).step
        except (TypeError, ValueError):
            raise DTypeError(f"A step is a 64-bit integer, not {step!r}.") from None
        self._write(summary=message, step=number)

    def _write(self, **fields: Any) -> None:
        self._add(Event(**fields))

    def _add(self, event: Event) -> None:
        event.wall_time = event.wall_time or time.time()
        data = wire.serialize(event)
        with self._lock, explained("write", self.path):
            if self._file.closed:
                raise FailedPreconditionError(f"The writer of {self.path} is closed.")
            self._file.writelines(record(data))
            self._file.flush()

    def close(self) -> None:
        with self._lock, explained("write", self.path):
            self._file.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def _encoded(graph: Graph | GraphDef) -> bytes:
    if isinstance(graph, GraphDef):
        return wire.serialize(graph)
    return b"".join(encode_graph(as_graph(graph)))
