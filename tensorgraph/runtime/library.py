"""Loading libtensorflow, the signatures of its C functions, and its statuses and buffers."""

from __future__ import annotations

import ctypes
import os
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from ctypes import c_char_p, c_int, c_int64, c_size_t, c_void_p
from typing import TYPE_CHECKING, Any, NamedTuple

from tensorgraph.errors import LibraryError, OpError, UnknownError
from tensorgraph.runtime.locate_library import VARIABLE, Location, locate
from tensorgraph.values import dtypes

_TYPES = {
    "v": None,
    "p": c_void_p,
    "s": c_char_p,
    "i": c_int,
    "l": c_int64,
    "z": c_size_t,
}
# Each is `name:result:arguments`, in the letters above. These return at once, so keep the GIL.
_QUICK = """
    TF_Version:s: TF_NewStatus:p: TF_DeleteStatus:v:p TF_GetCode:i:p TF_Message:s:p
    TF_NewBuffer:p: TF_DeleteBuffer:v:p
    TF_AllocateTensor:p:ipiz TF_DeleteTensor:v:p TF_TensorMaybeMove:p:p TF_TensorType:i:p
    TF_DataTypeSize:z:i TF_NumDims:i:p TF_Dim:l:pi TF_TensorData:p:p TF_TensorByteSize:z:p
    TF_StringCopy:v:psz TF_StringGetDataPointer:p:p TF_StringGetSize:z:p
    TF_NewSessionOptions:p: TF_DeleteSessionOptions:v:p TF_SetTarget:v:ps TF_SetConfig:v:pszp
    TF_DeviceListCount:i:p TF_DeviceListName:s:pip TF_DeviceListType:s:pip
    TF_DeviceListMemoryBytes:l:pip TF_DeleteDeviceList:v:p
    TFE_NewContextOptions:p: TFE_DeleteContextOptions:v:p TFE_OpAddInputList:v:ppip
    TFE_NewOp:p:psp TFE_DeleteOp:v:p TFE_OpSetDevice:v:psp TFE_OpAddInput:v:ppp
    TFE_OpSetAttrValueProto:v:psszp TFE_NewTensorHandle:p:pp TFE_TensorHandleDataType:i:p
"""
_SLOW = """
    TF_NewTensor:p:ipipzpp TF_TensorFromProto:v:ppp TF_GetAllOpList:p: TF_LoadLibrary:p:sp
    TF_GetAllRegisteredKernels:p:p
    TF_NewDeprecatedSession:p:pp TF_CloseDeprecatedSession:v:pp TF_DeleteDeprecatedSession:v:pp
    TF_ExtendGraph:v:pszp TF_Run:v:ppppippipipp TF_DeprecatedSessionListDevices:p:pp
    TFE_NewContext:p:pp TFE_Execute:v:pppp TFE_TensorHandleResolve:p:pp TFE_DeleteTensorHandle:v:p
    TFE_ContextAddFunctionDef:v:pszp
"""
_ERRORS = {error.error_code: error for error in OpError.__subclasses__()}


class CBuffer(ctypes.Structure):
    """A TF_Buffer."""

    _fields_ = (("data", c_void_p), ("length", c_size_t), ("deallocator", c_void_p))

    def read(self) -> bytes:
        return ctypes.string_at(self.data, self.length) if self.length else b""


class BorrowedBuffer(ctypes.Structure):
    """A TF_Buffer over Python's bytes. A `c_char_p` keeps them alive, as an address would not."""

    _fields_ = (("data", c_char_p), *CBuffer._fields_[1:])


def c_buffer(data: bytes) -> ctypes._Pointer[BorrowedBuffer]:
    """A pointer to a TF_Buffer of these bytes."""
    return ctypes.pointer(BorrowedBuffer(data, len(data)))


class Api:
    """The loaded library, with each C function as an attribute."""

    def __init__(self, location: Location) -> None:
        self.location = location
        releasing = _open(location)
        holding = ctypes.PyDLL(location.path, handle=releasing._handle)
        try:
            for source, table in (holding, _QUICK), (releasing, _SLOW):
                for entry in table.split():
                    name, result, arguments = entry.split(":")
                    function = source[name]
                    function.restype = _TYPES[result]
                    function.argtypes = [_TYPES[letter] for letter in arguments]  # type: ignore[misc]
                    setattr(self, name, function)
        except AttributeError:
            raise LibraryError(
                f"{location.path} lacks {name}, so it is not a libtensorflow that can be used. "
                "Versions 2.12 to 2.22 have it."
            ) from None
        self.dtypes = {d for d in dtypes.ALL if self.TF_DataTypeSize(d.as_datatype_enum)}
        """The dtypes of which this build can make a tensor. Any other would abort it."""
        self.dtypes.add(dtypes.string)
        self.TF_GetOpList = holding["TF_GetOpList"]
        self.TF_GetOpList.restype, self.TF_GetOpList.argtypes = CBuffer, [c_void_p]

    if TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any: ...

    def error(self, status: int) -> OpError:
        """The exception for a status that is not OK."""
        text = self.TF_Message(status).decode(errors="replace").strip()
        return _ERRORS.get(self.TF_GetCode(status), UnknownError)(text)

    def checked(self, function: Callable[..., object], *arguments: object) -> Any:
        """Call a function whose last argument is a status, and raise what that holds."""
        status = self.TF_NewStatus()
        try:
            result = function(*arguments, status)
            if self.TF_GetCode(status):
                raise self.error(status)
            return result
        finally:
            self.TF_DeleteStatus(status)

    @contextmanager
    def buffer(self, address: int | None = None) -> Iterator[CBuffer]:
        """The TF_Buffer at `address`, or a new and empty one, which the block's end frees."""
        address = address or self.TF_NewBuffer()
        try:
            yield CBuffer.from_address(address)
        finally:
            self.TF_DeleteBuffer(address)


def _open(location: Location) -> ctypes.CDLL:
    # Errors reach us as statuses, so the log adds only noise. Some builds read the level long
    # after loading, so it has to stay set.
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    try:
        return ctypes.CDLL(location.path)
    except OSError as error:
        cause = str(error).removeprefix(f"{location.path}: ")
        raise LibraryError(
            f"Cannot load {location.path} (from {location.origin}): {cause}. "
            + _load_hint(location.path, cause)
        ) from None


def _load_hint(path: str, cause: str) -> str:
    if "version `" in cause and "libtensorflow_framework" not in cause.partition("version `")[0]:
        return (
            "It needs newer system libraries than those that Python has already loaded. "
            f"Start Python with LD_LIBRARY_PATH={os.path.dirname(path)}"
        )
    if "undefined symbol" in cause or "version `" in cause:
        return (
            "A process can hold only one build of TensorFlow: do not import `tensorflow` beside "
            f"another library, or unset {VARIABLE} to use the wheel's."
        )
    return f"Set {VARIABLE} to a libtensorflow that was built for this machine."


class _Process:
    """What holds for this whole process."""

    api: Api | None = None
    lock = threading.Lock()
    has_threads = False
    is_forked = False


process = _Process()


def _after_fork() -> None:
    process.lock = threading.Lock()
    process.is_forked = process.has_threads


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)


def load() -> Api:
    """The library, which the first call loads."""
    if process.api is None:
        with process.lock:
            process.api = process.api or Api(locate())
    return process.api


def load_to_run() -> Api:
    """The library, for work that needs its threads. A fork leaves those behind."""
    if process.is_forked:
        raise LibraryError(
            "This process was forked after libtensorflow had started its threads, so a run would "
            "hang. Fork before the first session, or use multiprocessing's 'spawn' method."
        )
    api = load()
    process.has_threads = True
    return api


def can_run() -> bool:
    """Whether this process can run graphs. It loads the library to find out."""
    try:
        load()
    except LibraryError:
        return False
    return not process.is_forked


class LibraryInfo(NamedTuple):
    """Which libtensorflow is in use, and where it was found."""

    version: str
    path: str
    origin: str


def library_info() -> LibraryInfo:
    """The library that runs graphs. Raises `LibraryError` if there is none that loads."""
    api = load()
    return LibraryInfo(api.TF_Version().decode(), *api.location)
