"""`FileWriter`: the event writer with TF1's methods."""

from __future__ import annotations

import os
from collections.abc import Iterator
from typing import Self, SupportsIndex

from tensorgraph.errors import GraphError
from tensorgraph.files import PathLike
from tensorgraph.graph import Graph
from tensorgraph.io.tf_records import tf_record_iterator
from tensorgraph.proto import wire
from tensorgraph.proto.config_pb2 import RunMetadata
from tensorgraph.proto.event_pb2 import Event, SessionLog, Summary, TaggedRunMetadata
from tensorgraph.proto.graph_pb2 import GraphDef
from tensorgraph.runtime.events import EventWriter


class FileWriter:
    """Writes summaries and a graph to a new event file in `logdir`.

    Each event is written at once, so `max_queue` and `flush_secs` have no effect.
    """

    def __init__(
        self,
        logdir: PathLike,
        graph: Graph | GraphDef | None = None,
        max_queue: int = 10,
        flush_secs: float = 120,
        graph_def: Graph | GraphDef | None = None,
        filename_suffix: str | None = None,
    ) -> None:
        self._logdir, self._suffix = os.fspath(logdir), filename_suffix or ""
        self._tags: set[str] = set()
        shown = graph_def if graph is None else graph
        self._writer = EventWriter(logdir, shown, self._suffix)

    def get_logdir(self) -> str:
        return self._logdir

    def add_summary(
        self, summary: Summary | bytes, global_step: SupportsIndex | None = None
    ) -> None:
        """Add a `Summary`, or the bytes that a summary op gave."""
        self._writer.add_summary(summary, _step(global_step))

    def add_graph(self, graph: Graph | GraphDef, global_step: SupportsIndex | None = None) -> None:
        """Show a graph. TensorBoard keeps the last one of each folder, whatever its step."""
        self._writer.add_graph(graph)

    def add_run_metadata(
        self, run_metadata: RunMetadata, tag: str, global_step: SupportsIndex | None = None
    ) -> None:
        """Add the timings of one run, under a tag of its own."""
        if tag in self._tags:
            raise GraphError(f"The tag {tag!r} has a run already. Put the step in it.")
        data = wire.serialize(wire.coerce(RunMetadata, run_metadata))
        tagged = TaggedRunMetadata(tag=tag, run_metadata=data)
        self.add_event(Event(tagged_run_metadata=tagged, step=_step(global_step)))
        self._tags.add(tag)

    def add_session_log(
        self, session_log: SessionLog, global_step: SupportsIndex | None = None
    ) -> None:
        """Note a start, stop or checkpoint. A start hides the events of later steps before it."""
        self.add_event(Event(session_log=session_log, step=_step(global_step)))

    def add_event(self, event: Event) -> None:
        """Add any event. One without a time gets the present."""
        self._writer._add(wire.coerce(Event, event))

    def flush(self) -> None:
        """Accepted for ported programs, as no event waits to be written."""

    def close(self) -> None:
        self._writer.close()

    def reopen(self) -> None:
        """Go on in a new file."""
        self._writer.close()
        self._writer = EventWriter(self._logdir, None, self._suffix)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def _step(global_step: SupportsIndex | None) -> int:
    """TF1 programs also count steps in floats."""
    return 0 if global_step is None else int(global_step)


def summary_iterator(path: PathLike) -> Iterator[Event]:
    """The events in an event file."""
    return (wire.parse(Event, data) for data in tf_record_iterator(path))
