"""The library's own session, which knows only bytes, names and TF_Tensors.

It is the kind that is extended with GraphDefs. That one refuses a node that it cannot place and
stays usable, whereas a session over a TF_Graph fails every run from then on.
"""

from __future__ import annotations

import ctypes
import threading
import weakref
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from tensorgraph.errors import OpError
from tensorgraph.runtime.interrupts import interruptible
from tensorgraph.runtime.library import Api, load_to_run, process
from tensorgraph.runtime.tensors import new_tensor, take_value
from tensorgraph.values.arrays import Array
from tensorgraph.values.dtypes import DType

# Closing a cluster's session waits for each worker, even a dead one. The caller need not.
_CLOSE_SECONDS = 2


class Device(NamedTuple):
    """A device that a session can place operations on."""

    name: str
    device_type: str
    memory_limit_bytes: int


class Request:
    """The names of what a run is fed, fetches and targets, as the library takes them."""

    def __init__(
        self,
        feeds: dict[str, DType],
        fetches: Sequence[str],
        targets: Sequence[str],
        may_borrow: bool = False,
    ) -> None:
        self.dtypes = list(feeds.values())
        self.feeds, self.fetches, self.targets = map(_c_names, (list(feeds), fetches, targets))
        self.may_borrow = may_borrow
        self.inputs: Any = ctypes.c_void_p * len(feeds)
        self.outputs: Any = ctypes.c_void_p * len(fetches)


def _c_names(names: Sequence[str]) -> ctypes.Array[ctypes.c_char_p]:
    return (ctypes.c_char_p * len(names))(*[name.encode() for name in names])


def _delete(api: Api, pointer: int) -> None:
    if not process.is_forked:  # It would wait for threads that are not there.
        with suppress(OpError):
            api.checked(api.TF_CloseDeprecatedSession, pointer)
        api.checked(api.TF_DeleteDeprecatedSession, pointer)


class NativeSession:
    """It is deleted with its last reference, so never under a thread that is running it."""

    def __init__(self, target: str, config: bytes) -> None:
        api = self._api = load_to_run()
        options = api.TF_NewSessionOptions()
        try:
            api.TF_SetTarget(options, target.encode())
            api.checked(api.TF_SetConfig, options, config, len(config))
            self._pointer = api.checked(api.TF_NewDeprecatedSession, options)
        finally:
            api.TF_DeleteSessionOptions(options)
        weakref.finalize(self, _delete, api, self._pointer).atexit = False
        self._is_remote = bool(target)
        self.was_interrupted = False

    def close(self) -> None:
        """Cancel the runs in progress, and refuse later ones."""
        if self._is_remote and not process.is_forked:
            closing = threading.Thread(target=self._close, daemon=True)
            closing.start()
            closing.join(_CLOSE_SECONDS)
        elif not process.is_forked:
            self._close()

    def _close(self) -> None:
        with suppress(OpError):  # A worker may be gone, which is no reason to stay open.
            self._api.checked(self._api.TF_CloseDeprecatedSession, self._pointer)

    def _interrupt(self) -> None:
        self.was_interrupted = True
        self.close()

    def extend(self, graph_def: bytes) -> None:
        """Add nodes and functions, or raise and add no node."""
        self._api.checked(self._api.TF_ExtendGraph, self._pointer, graph_def, len(graph_def))

    def devices(self) -> list[Device]:
        api = self._api
        found = api.checked(api.TF_DeprecatedSessionListDevices, self._pointer)
        try:
            return [
                Device(
                    api.checked(api.TF_DeviceListName, found, index).decode(),
                    api.checked(api.TF_DeviceListType, found, index).decode(),
                    api.checked(api.TF_DeviceListMemoryBytes, found, index),
                )
                for index in range(api.TF_DeviceListCount(found))
            ]
        finally:
            api.TF_DeleteDeviceList(found)

    def run(
        self,
        request: Request,
        arrays: Sequence[Array],
        options: object = None,
        is_interruptible: bool = True,
        metadata: object = None,
    ) -> list[Any]:
        """The fetched values. `options` and `metadata` point to TF_Buffers.

        Unless the run `is_interruptible`, Ctrl-C takes effect only at its end.
        """
        api, inputs, outputs = self._api, request.inputs(), request.outputs()
        status = api.TF_NewStatus()
        try:
            try:
                for index, dtype in enumerate(request.dtypes):
                    inputs[index] = new_tensor(api, arrays[index], dtype, request.may_borrow)
                arguments = (
                    self._pointer, options,
                    request.feeds, inputs, len(inputs),
                    request.fetches, outputs, len(outputs),
                    request.targets, len(request.targets),
                    metadata, status,
                )  # fmt: skip
                if is_interruptible:
                    interruptible(self._interrupt, api.TF_Run, *arguments)
                else:
                    api.TF_Run(*arguments)
            finally:
                for tensor in inputs[:]:
                    api.TF_DeleteTensor(tensor)
            if api.TF_GetCode(status):
                raise api.error(status)
            values = []
            for index, tensor in enumerate(outputs[:]):
                outputs[index] = None
                values.append(take_value(api, tensor))
            return values
        except BaseException as error:
            if self.was_interrupted and isinstance(error, KeyboardInterrupt):
                error.add_note("The run would not end, so its session was closed.")
            for tensor in outputs[:]:
                api.TF_DeleteTensor(tensor)
            raise
        finally:
            api.TF_DeleteStatus(status)
