"""Ops that describe tensors for TensorBoard, and the writer of what they give."""

from tensorgraph.exports import export_all
from tensorgraph.proto.event_pb2 import Event as Event, SessionLog as SessionLog, Summary as Summary
from tensorgraph.summary.file_writer import FileWriter as FileWriter
from tensorgraph.summary.summary_ops import (
    audio as audio,
    histogram as histogram,
    image as image,
    merge as merge,
    merge_all as merge_all,
    scalar as scalar,
    text as text,
)

export_all(globals())
