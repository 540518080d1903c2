"""The ops and kernels that a library has, and making custom ones known."""

from __future__ import annotations

import os
import re
import sys
from types import SimpleNamespace

from tensorgraph.errors import FileError, FormatError, LibraryError, OpError
from tensorgraph.files import PathLike, explained
from tensorgraph.formats.decoding import as_utf8
from tensorgraph.formats.pbtxt import parse_text
from tensorgraph.formats.source import naming
from tensorgraph.ops.raw_functions import raw_function
from tensorgraph.proto import wire
from tensorgraph.proto.config_pb2 import KernelList
from tensorgraph.proto.graph_pb2 import OpList
from tensorgraph.registry import catalog
from tensorgraph.runtime.library import load
from tensorgraph.runtime.locate_library import library_at

# It imports nothing else, so no older system library is in the way.
_PRINT_LISTS = """
import ctypes, sys
api = ctypes.CDLL(sys.argv[1])
get_ops, get_kernels = api.TF_GetAllOpList, api.TF_GetAllRegisteredKernels
get_ops.restype = get_kernels.restype = ctypes.POINTER(ctypes.c_size_t * 2)
api.TF_NewStatus.restype = ctypes.c_void_p
ops = ctypes.string_at(*get_ops().contents)
kernels = ctypes.string_at(*get_kernels(ctypes.c_void_p(api.TF_NewStatus())).contents)
sys.stdout.buffer.write(b"%d\\n" % len(ops) + ops + kernels)
"""
_CHILD_SECONDS = 300
# ELF, Mach-O (thin and universal) and PE.
_PROGRAM_MAGICS = (b"\x7fELF", b"\xcf\xfa\xed\xfe", b"\xca\xfe\xba\xbe", b"MZ")


def library_op_list(path: PathLike | None = None) -> OpList:
    """The ops of the library in use, custom ones included, or of the libtensorflow at `path`."""
    if path is not None:
        return _lists_in_child(path)[0]
    api = load()
    with api.buffer(api.TF_GetAllOpList()) as buffer:
        return wire.parse(OpList, buffer.read())


def library_kernels() -> KernelList:
    """The kernels of the library in use, custom ones included."""
    api = load()
    with api.buffer(api.checked(api.TF_GetAllRegisteredKernels)) as buffer:
        return wire.parse(KernelList, buffer.read())


def _lists_in_child(library: PathLike) -> tuple[OpList, KernelList]:
    """A process can hold only one build of the library."""
    import subprocess  # Slow to import.

    path = library_at(os.fspath(library))
    command = [sys.executable, "-I", "-S", "-c", _PRINT_LISTS, path]
    try:
        child = subprocess.run(command, capture_output=True, timeout=_CHILD_SECONDS, check=False)
    except subprocess.TimeoutExpired:
        raise LibraryError(f"{path} did not load within {_CHILD_SECONDS} seconds.") from None
    if child.returncode:
        cause = child.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        cause = cause.partition("Error: ")[2].removeprefix(f"{path}: ") or "it crashed"
        raise LibraryError(f"Cannot use {path} as libtensorflow: {cause}.")
    size, _, lists = child.stdout.partition(b"\n")
    return wire.parse(OpList, lists[: int(size)]), wire.parse(KernelList, lists[int(size) :])


def read_op_list(source: catalog.OpListLike) -> OpList:
    """An OpList from a message, its bytes, a binary or text file of one, or a libtensorflow."""
    return read_runtime(source)[0]


def read_runtime(source: catalog.OpListLike) -> tuple[OpList, KernelList | None]:
    """As `read_op_list`, with the kernels if `source` is a libtensorflow."""
    if not isinstance(source, str | os.PathLike):
        return _named(wire.coerce(OpList, source)), None
    if os.path.isdir(source):
        return _lists_in_child(source)
    with explained("read", source), open(source, "rb") as file:
        start = file.read(4)
        if start.startswith(_PROGRAM_MAGICS):
            return _lists_in_child(source)
        data = start + file.read()
    with naming(os.fspath(source)):
        try:
            return _named(wire.parse(OpList, data)), None
        except FormatError:
            if b"\x12" in data:  # The tag of an op's input, which no text has.
                raise
        return _named(wire.parse(OpList, parse_text(as_utf8(data), OpList))), None


def _named(op_list: OpList) -> OpList:
    if not op_list.op or not all(op.name.replace(">", "_").isidentifier() for op in op_list.op):
        raise FormatError("This is not a list of ops, each of which has a name.")
    return op_list


def register_ops(op_list: catalog.OpListLike) -> list[str]:
    """Make ops known without their library, so that they can be built and checked, but not run.

    `op_list` is an OpList: a message, its bytes, or the path of a binary or text file.
    Returns the names of its ops.
    """
    if isinstance(op_list, str | os.PathLike):
        with explained("read", op_list), open(op_list, "rb") as file:
            if file.read(4).startswith(_PROGRAM_MAGICS):
                raise FormatError(f"{op_list} is compiled code. Load it with `load_op_library`.")
    return catalog.register_op_list(read_op_list(op_list))


def load_op_library(path: PathLike) -> SimpleNamespace:
    """Load compiled custom ops, which runs the file's code. Returns a function for each op.

    As in TensorFlow, `ZeroOut` is also there as `zero_out`. It is in `raw_ops` too.
    """
    if not os.path.isfile(path):
        raise FileError(f"Cannot load {os.fspath(path)}: there is no such file.")
    api = load()
    try:
        handle = api.checked(api.TF_LoadLibrary, os.fsencode(os.path.abspath(path)))
    except OpError as error:
        raise LibraryError(
            f"Cannot load {os.fspath(path)}: {error}. An op library must be compiled for, and "
            f"linked against, the build in {os.path.dirname(api.location.path)}."
        ) from None
    functions = {}
    for name in catalog.register_op_list(api.TF_GetOpList(handle).read()):
        functions[name] = functions[_snake_case(name)] = raw_function(name)
    return SimpleNamespace(**functions)


def _snake_case(name: str) -> str:
    starts_word = r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z0-9])(?=[A-Z][a-z])"
    return re.sub(starts_word, "_", name).replace(">", "_").lower()
