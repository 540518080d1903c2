"""Running graphs on libtensorflow through ctypes. The library is loaded on first use."""

from tensorgraph.graph.hooks import hooks
from tensorgraph.proto.config_pb2 import RunMetadata, RunOptions
from tensorgraph.runtime.eager import execute
from tensorgraph.runtime.events import EventWriter
from tensorgraph.runtime.library import can_run, library_info
from tensorgraph.runtime.op_lists import load_op_library, read_op_list, register_ops
from tensorgraph.runtime.session import (
    Session,
    first_gpu,
    get_default_session,
    list_devices,
    run_in_default,
)
from tensorgraph.runtime.tensorboard import tensorboard

__all__ = [
    "EventWriter",
    "RunMetadata",
    "RunOptions",
    "Session",
    "can_run",
    "execute",
    "first_gpu",
    "get_default_session",
    "library_info",
    "list_devices",
    "load_op_library",
    "register_ops",
    "tensorboard",
]

hooks.read_op_list = read_op_list
hooks.run = run_in_default
