"""TensorBoard's event files. After a first byte of 0 comes a file, and else one record's data."""

from __future__ import annotations

from collections.abc import Iterator

import tensorgraph as tg
from tensorgraph.formats.events import record
from tensorgraph.proto import wire
from tensorgraph.proto.config_pb2 import RunMetadata
from tensorgraph.proto.event_pb2 import Event
from tensorgraph.proto.graph_pb2 import GraphDef, NodeDef
from tensorgraph.proto.model_pb2 import MetaGraphDef


def seeds() -> Iterator[bytes]:
    graph = GraphDef(node=[NodeDef(name="x", op="_Arg"), NodeDef(op="_Retval", input=["x"])])
    run, trace = RunMetadata(), Event()
    run.function_graphs.add(pre_optimization_graph=graph)
    value = trace.summary.value.add()
    value.metadata.plugin_data.plugin_name = "graph_run_metadata_graph"
    value.tensor.string_val.append(wire.serialize(run))
    meta = Event(meta_graph_def=wire.serialize(MetaGraphDef(graph_def=graph)))
    for data in map(wire.serialize, (Event(graph_def=wire.serialize(graph)), meta, trace)):
        yield b"\1" + data
        yield b"\0" + b"".join(record(data)) * 2


def check(data: bytes) -> None:
    tg.loads(data[1:] if data[:1] == b"\0" else b"".join(record(data[1:])))
